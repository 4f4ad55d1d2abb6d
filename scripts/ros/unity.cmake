# Each message's C++ parses the same headers, so compile them as one file. The other kinds would clash.
function(unite_type_support)
  foreach(kind cpp fastrtps_c fastrtps_cpp)
    set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${kind}
      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endfunction()
cmake_language(DEFER CALL unite_type_support)
