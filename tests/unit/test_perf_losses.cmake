target_link_libraries(${target} nt_samplers)
