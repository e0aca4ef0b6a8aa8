nt_sources(ompt_sources .)
add_library(nt_ompt OBJECT ${ompt_sources})
target_include_directories(nt_ompt PRIVATE ${PROJECT_SOURCE_DIR}/plugin)
nt_strict(nt_ompt)
