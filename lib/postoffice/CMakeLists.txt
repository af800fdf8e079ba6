dg_add_layer(postoffice PARTS crypto compression mailroom
    USES dg_udpconfirm outside::sodium outside::zstd outside::lz4 outside::expat ${CMAKE_DL_LIBS})

if(IPSEC_MB_INCLUDE)
    target_include_directories(dg_postoffice SYSTEM PRIVATE ${IPSEC_MB_INCLUDE})
    target_compile_definitions(dg_postoffice PRIVATE DG_HAVE_IPSEC_MB)
endif()
