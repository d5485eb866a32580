cmake_minimum_required(VERSION 3.25)
project(zipchain VERSION 0.1.0 LANGUAGES CXX)

option(ZIPCHAIN_TESTS "Build the tests" OFF)
option(ZIPCHAIN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ZIPCHAIN_FUZZ "Build the libFuzzer targets; needs Clang and ZIPCHAIN_SANITIZE" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

include(cmake/Dependencies.cmake)

# Members that an initializer leaves out have defaults. GCC 12 sees overlaps in std::string that
# are not there (its bug 105329).
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                    -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
add_link_options(LINKER:--as-needed)
if(ZIPCHAIN_SANITIZE)
  add_compile_options(-g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      $<$<BOOL:${ZIPCHAIN_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.cc)
list(FILTER library_sources EXCLUDE REGEX /src/remote/)
add_library(zipchain SHARED ${library_sources})
target_include_directories(zipchain PUBLIC include PRIVATE src)
target_compile_definitions(zipchain PRIVATE ZIPCHAIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(zipchain PUBLIC Arrow::arrow_shared
                      PRIVATE Parquet::parquet_shared nlohmann_json::nlohmann_json xxhash_headers
                              Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(zipchain PRIVATE LINKER:-Bsymbolic-functions)

file(GLOB remote_sources CONFIGURE_DEPENDS src/remote/*.cc)
add_library(zipchain_remote MODULE ${remote_sources})
target_include_directories(zipchain_remote PRIVATE src)
target_link_libraries(zipchain_remote PRIVATE zipchain ArrowS3::arrow_s3_shared CURL::libcurl)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(zipchain_cli ${cli_sources})
target_link_libraries(zipchain_cli PRIVATE zipchain CLI11::CLI11)
set_target_properties(zipchain_cli PROPERTIES OUTPUT_NAME zipchain)

if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()
if(ZIPCHAIN_TESTS)
  add_subdirectory(tests)
endif()
