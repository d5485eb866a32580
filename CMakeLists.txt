cmake_minimum_required(VERSION 3.25)
project(zipchain VERSION 0.3.0 LANGUAGES CXX)

option(ZIPCHAIN_TESTS "Build the tests" OFF)
option(ZIPCHAIN_UNITY "Compile each folder as one unit, which parses Arrow's headers once" ON)
set(ZIPCHAIN_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
option(ZIPCHAIN_FUZZ "Build the libFuzzer targets; needs Clang and ZIPCHAIN_SANITIZE" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD ${ZIPCHAIN_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

include(cmake/Dependencies.cmake)

# Members that an initializer leaves out have defaults. GCC 12 sees overlaps in std::string that
# are not there (its bug 105329), and takes the sources of a unity build for headers.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                    -fno-semantic-interposition
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-subobject-linkage>")
add_link_options(LINKER:--as-needed)
if(ZIPCHAIN_SANITIZE)
  add_compile_options(-g1 -fsanitize=${ZIPCHAIN_SANITIZE} -fno-sanitize-recover=all
                      $<$<BOOL:${ZIPCHAIN_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=${ZIPCHAIN_SANITIZE})
  add_compile_definitions(ZIPCHAIN_DEBUG_CHECKS)
endif()

# All but src/api, src/clients and src/remote. The tests link it too, since the library exports only its API.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cc)
list(FILTER core_sources EXCLUDE REGEX "^src/(api|clients|remote)/")
add_library(zipchain_core STATIC ${core_sources})
set_target_properties(zipchain_core PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS core_sources)
  string(REGEX REPLACE "^src/([a-z]+)/.*" "\\1" folder ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_include_directories(zipchain_core PUBLIC include src)
target_link_libraries(zipchain_core PUBLIC Arrow::arrow_shared Parquet::parquet_shared
                      nlohmann_json::nlohmann_json xxhash_headers Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE toml_headers)
target_compile_definitions(zipchain_core PUBLIC ZIPCHAIN_VERSION="${PROJECT_VERSION}")

file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.cc)
add_library(zipchain SHARED ${api_sources})
target_include_directories(zipchain PUBLIC include)
target_link_libraries(zipchain PUBLIC Arrow::arrow_shared PRIVATE zipchain_core)

file(GLOB remote_sources CONFIGURE_DEPENDS src/remote/*.cc)
add_library(zipchain_remote MODULE ${remote_sources})
target_link_libraries(zipchain_remote PRIVATE zipchain_core ArrowS3::arrow_s3_shared CURL::libcurl
                      EXPAT::EXPAT OpenSSL::Crypto ${GSSAPI_LIBRARY})
target_include_directories(zipchain_remote SYSTEM PRIVATE ${GSSAPI_INCLUDE_DIR})

include(cmake/Clients.cmake)

foreach(library IN ITEMS zipchain zipchain_remote ${client_libraries})
  target_link_options(${library} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endforeach()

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
