# The wheel holds the Python package, our libraries with their headers, Arrow's libraries,
# and the native program.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS python/*.cc)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${binding_sources})
target_link_libraries(_core PRIVATE zipchain)

# pip puts the program in bin/, and the packages in one of these.
set(program_paths "")
foreach(packages IN ITEMS lib/python@/site-packages lib64/python@/site-packages
                          lib/python@/dist-packages)
  string(REPLACE @ ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR} packages ${packages})
  list(APPEND program_paths $ORIGIN/../${packages}/zipchain/lib)
endforeach()
set_target_properties(zipchain_cli PROPERTIES INSTALL_RPATH "${program_paths}")
set_target_properties(zipchain zipchain_remote ${client_libraries} PROPERTIES INSTALL_RPATH "$ORIGIN")
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")

install(TARGETS zipchain_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS _core DESTINATION zipchain)
install(TARGETS zipchain zipchain_remote ${client_libraries} DESTINATION zipchain/lib)
# `make dist` bundles the clients, and names a folder with their plugins and their licences.
if(ZIPCHAIN_BUNDLE)
  install(DIRECTORY ${ZIPCHAIN_BUNDLE}/ DESTINATION zipchain/lib USE_SOURCE_PERMISSIONS)
endif()
install(DIRECTORY include DESTINATION zipchain)
install(DIRECTORY ${ARROW_COPIES_DIR}/ DESTINATION zipchain/lib FILES_MATCHING PATTERN "*.so")
install(DIRECTORY ${PYARROW_DIR}-${PYARROW_VERSION}.dist-info/licenses/
        DESTINATION zipchain/lib/licenses-of-arrow)
string(REGEX MATCH "^[0-9]+" ARROW_MAJOR ${PYARROW_VERSION})
configure_file(cmake/zipchainConfig.cmake.in zipchainConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/zipchainConfig.cmake DESTINATION zipchain/cmake)
