target_link_libraries(${target} m)
