dg_add_layer(postoffice
    USES dg_udpconfirm outside::sodium outside::zstd outside::lz4 outside::expat ${CMAKE_DL_LIBS})
