dg_add_tests(USES dg_udpsocket)

# Once more as on a kernel without GSO and GRO.
add_test(NAME udpsocket.socket_without_offload COMMAND test_udpsocket_socket)
set_tests_properties(udpsocket.socket_without_offload PROPERTIES ENVIRONMENT DESKGRID_OFFLOAD=0)
