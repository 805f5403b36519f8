cmake_minimum_required(VERSION 3.21)
project(scoring CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(score score.cpp)

add_executable(scoring main.cpp)
target_link_libraries(scoring PRIVATE score)

enable_testing()
add_executable(score_test score_test.cpp)
target_link_libraries(score_test PRIVATE score)
add_test(NAME score_test COMMAND score_test)
