# pip install "zipchain[cpp]"
# cmake -S . -B build -Dzipchain_DIR="$(python -c 'import zipchain; print(zipchain.cmake_dir())')"
cmake_minimum_required(VERSION 3.25)
project(load_day LANGUAGES CXX)

find_package(zipchain CONFIG REQUIRED)
add_executable(load_day load_day.cc)
target_link_libraries(load_day PRIVATE zipchain::zipchain)
