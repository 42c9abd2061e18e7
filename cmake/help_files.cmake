# The command writes its own manual pages and completions. They are laid out here as under share/.
set(proftune_manual "${PROJECT_BINARY_DIR}/man1")
set(proftune_completions "${PROJECT_BINARY_DIR}/completions")
set(bash_file "${proftune_completions}/bash-completion/completions/proftune")
set(zsh_file "${proftune_completions}/zsh/site-functions/_proftune")
set(fish_file "${proftune_completions}/fish/vendor_completions.d/proftune.fish")

set(write_completions "")
foreach(shell bash zsh fish)
  get_filename_component(folder "${${shell}_file}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  list(APPEND write_completions COMMAND ${proftune_run} completions ${shell} > "${${shell}_file}")
endforeach()

add_custom_target(proftune_help_files ALL
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${proftune_manual}"
  COMMAND ${proftune_run} manual --out "${proftune_manual}"
  ${write_completions}
  COMMENT "Writing proftune's manual pages and completions"
  VERBATIM)
add_dependencies(proftune_help_files proftune_cargo)
