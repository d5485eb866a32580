# Targets for the libraries in PYARROW_DIR, under the names that an installed Arrow gives them.
function(import_from_pyarrow target name)
  if(TARGET ${target})
    return()
  endif()
  file(GLOB library "${PYARROW_DIR}/lib${name}.so.[0-9][0-9][0-9][0-9]")
  if(NOT library)
    message(FATAL_ERROR "${PYARROW_DIR} has no lib${name}; install pyarrow")
  endif()
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${library}"
                        INTERFACE_INCLUDE_DIRECTORIES "${PYARROW_DIR}/include")
endfunction()

import_from_pyarrow(Arrow::arrow_shared arrow)
import_from_pyarrow(Parquet::parquet_shared parquet)
import_from_pyarrow(ArrowS3::arrow_s3_shared arrow_s3)
