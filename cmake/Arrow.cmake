# Arrow comes from the pyarrow wheel, which has headers and libraries but no CMake files.
#
# Our wheel ships copies of the libraries. They get names of their own, so that the loader never
# takes them for those of whichever pyarrow is installed beside us.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND "${Python_EXECUTABLE}" -c
                "import pyarrow; print(pyarrow.__path__[0], pyarrow.__version__, sep=';', end='')"
                OUTPUT_VARIABLE pyarrow COMMAND_ERROR_IS_FATAL ANY)
list(GET pyarrow 0 PYARROW_DIR)
list(GET pyarrow 1 PYARROW_VERSION)
set(ARROW_COPIES_DIR "${PROJECT_BINARY_DIR}/arrow-${PYARROW_VERSION}")

function(import_arrow target name)
  file(GLOB library "${PYARROW_DIR}/lib${name}.so.[0-9][0-9][0-9][0-9]")
  if(NOT library)
    message(FATAL_ERROR "${PYARROW_DIR} has no lib${name}; install pyarrow")
  endif()
  if(SKBUILD)
    set(copy "${ARROW_COPIES_DIR}/libzipchain_${name}.so")
    if(NOT EXISTS "${copy}")
      find_program(PATCHELF patchelf REQUIRED)
      file(MAKE_DIRECTORY "${ARROW_COPIES_DIR}")
      string(REGEX MATCH "[0-9]+$" version "${library}")
      execute_process(COMMAND "${PATCHELF}" --set-soname "libzipchain_${name}.so"
                              --output "${copy}.part" "${library}" COMMAND_ERROR_IS_FATAL ANY)
      execute_process(COMMAND "${PATCHELF}" --replace-needed "libarrow.so.${version}"
                              libzipchain_arrow.so "${copy}.part" COMMAND_ERROR_IS_FATAL ANY)
      file(RENAME "${copy}.part" "${copy}")
    endif()
    set(library "${copy}")
  endif()
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${library}"
                        INTERFACE_INCLUDE_DIRECTORIES "${PYARROW_DIR}/include")
endfunction()

import_arrow(Arrow::arrow_shared arrow)
import_arrow(Parquet::parquet_shared parquet)
import_arrow(ArrowS3::arrow_s3_shared arrow_s3)
