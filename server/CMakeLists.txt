file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kp_server STATIC ${sources})
target_link_libraries(kp_server PUBLIC kp_core PRIVATE kp_web)
kernelpace_use_libraries(kp_server libmicrohttpd sqlite3>=3.38)

file(GLOB migrations CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/schema/migrations/*.sql")
list(TRANSFORM migrations PREPEND "migration=")
kernelpace_embed(kp_server store_migrations ${migrations})
kernelpace_embed(kp_server api_files "openapi.json=${PROJECT_SOURCE_DIR}/schema/openapi.json")
