-- Adds the project's CONTRIBUTING.md to every prompt, as a section of its own.
function hook_prompt_compose(prompt)
  local text = pando_load_file("CONTRIBUTING.md")
  if text then
    table.insert(prompt.sections, { name = "contributing", content = text })
    return prompt
  end
end
