find_package(GTest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS cpp/*.cc)
add_executable(zipchain_tests EXCLUDE_FROM_ALL ${test_sources} fuzz/targets.cc)
target_include_directories(zipchain_tests PRIVATE .)
target_link_libraries(zipchain_tests PRIVATE zipchain_core GTest::gtest_main GTest::gmock)
target_compile_options(zipchain_tests PRIVATE -O0)
target_compile_definitions(zipchain_tests PRIVATE SAMPLES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/samples")
# Beside the library for S3 and HDFS, where it looks for that.
set_target_properties(zipchain_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      UNITY_BUILD_BATCH_SIZE 9)

add_executable(zipchain_fuzzer EXCLUDE_FROM_ALL fuzz/main.cc fuzz/targets.cc cpp/memory_storage.cc
               cpp/random_arrays.cc)
target_include_directories(zipchain_fuzzer PRIVATE .)
target_link_libraries(zipchain_fuzzer PRIVATE zipchain_core)
target_link_options(zipchain_fuzzer PRIVATE -fsanitize=fuzzer)
