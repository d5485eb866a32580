# For find_package(zipchain), from the installed wheel. It gives the target zipchain::zipchain.
get_filename_component(zipchain_ROOT "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
get_filename_component(PYARROW_DIR "${zipchain_ROOT}/../pyarrow" ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/PyArrow.cmake")

if(NOT TARGET zipchain::zipchain)
  add_library(zipchain::zipchain SHARED IMPORTED)
  set_target_properties(zipchain::zipchain PROPERTIES
                        IMPORTED_LOCATION "${zipchain_ROOT}/lib/libzipchain.so"
                        INTERFACE_INCLUDE_DIRECTORIES "${zipchain_ROOT}/include"
                        INTERFACE_LINK_LIBRARIES Arrow::arrow_shared
                        INTERFACE_COMPILE_FEATURES cxx_std_20)
endif()
