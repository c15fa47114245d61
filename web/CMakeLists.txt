# Bundles the dashboard, and gives kp_web its files as `web_assets`.

find_program(KERNELPACE_NPM npm REQUIRED)
set(here "${CMAKE_CURRENT_SOURCE_DIR}")
set(out "${CMAKE_CURRENT_BINARY_DIR}")
set(modules "${out}/node_modules")

# esbuild's binary comes in a package of its own, so no install script has to run.
add_custom_command(
  OUTPUT "${out}/installed"
  COMMAND "${CMAKE_COMMAND}" -E copy "${here}/package.json" "${here}/package-lock.json" "${out}"
  COMMAND "${KERNELPACE_NPM}" ci --omit=dev --ignore-scripts --no-audit --no-fund --prefer-offline
  COMMAND "${CMAKE_COMMAND}" -E touch installed
  DEPENDS package.json package-lock.json
  COMMENT "Installing the dashboard's packages"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(
  OUTPUT "${out}/app.js" "${out}/app.css"
  COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${modules}" "${modules}/.bin/esbuild"
          "app=${here}/src/main.tsx" "--outdir=${out}"
          --bundle --minify --format=esm --target=es2022 --log-level=warning
  DEPENDS "${out}/installed" ${sources} tsconfig.json
  COMMENT "Bundling the dashboard"
  VERBATIM)

add_library(kp_web STATIC "${out}/app.js" "${out}/app.css")
target_link_libraries(kp_web PRIVATE kp_core)
kernelpace_embed(kp_web web_assets "app.js=${out}/app.js" "app.css=${out}/app.css"
                 "index.html=${here}/static/index.html" "icon.svg=${here}/static/icon.svg")
