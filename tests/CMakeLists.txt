find_package(GTest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS cpp/*.cc)
add_executable(zipchain_tests EXCLUDE_FROM_ALL ${test_sources} fuzz/targets.cc)
target_include_directories(zipchain_tests PRIVATE . ../src)
target_link_libraries(zipchain_tests PRIVATE zipchain GTest::gtest_main GTest::gmock)
target_compile_options(zipchain_tests PRIVATE -O0)

add_executable(zipchain_fuzzer EXCLUDE_FROM_ALL fuzz/main.cc fuzz/targets.cc cpp/memory_storage.cc)
target_include_directories(zipchain_fuzzer PRIVATE . ../src)
target_link_libraries(zipchain_fuzzer PRIVATE zipchain)
target_link_options(zipchain_fuzzer PRIVATE -fsanitize=fuzzer)
