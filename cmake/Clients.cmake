# Each server's client is a library that is loaded at the first URI. One whose headers are missing is
# left out, so that a user who reads no database need not install them.
set(client_libraries "")
function(add_client name header library)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
  find_library(${name}_LIBRARY ${library} PATH_SUFFIXES ${ARGN})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(WARNING "There is no ${header} or no lib${library}, so ${name}:// will not work")
    return()
  endif()
  add_library(zipchain_${name} MODULE src/clients/${name}.cc)
  target_include_directories(zipchain_${name} SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  # The client comes first, so that its OpenSSL is found before the one in Parquet's library.
  target_link_libraries(zipchain_${name} PRIVATE ${${name}_LIBRARY} zipchain_core)
  set(client_libraries ${client_libraries} zipchain_${name} PARENT_SCOPE)
endfunction()

add_client(postgresql libpq-fe.h pq postgresql)
add_client(mysql mariadb_version.h mariadb mariadb)
add_client(kafka librdkafka/rdkafka.h rdkafka)
