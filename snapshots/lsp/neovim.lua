-- Prints what Neovim itself shows, before and after edits that are never saved.

---@param label string
---@param read fun(): string[] the lines that are shown now
---@param wanted string text that one of them must come to hold
local function show(label, read, wanted)
  local arrived = vim.wait(30000, function()
    return table.concat(read(), "\n"):find(wanted, 1, true) ~= nil
  end, 20)
  assert(arrived, label .. " never showed " .. wanted .. ": " .. vim.inspect(read()))
  io.stdout:write(label, ":\n  ", table.concat(read(), "\n  "), "\n")
end

---@return string[]
local function hints()
  return vim.tbl_map(function(found)
    local at = found.inlay_hint.position
    return ("%d:%d %s"):format(at.line + 1, at.character, found.inlay_hint.label)
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end

---@return string[]
local function lenses()
  return vim.tbl_map(function(found)
    return found.lens.command.title
  end, vim.lsp.codelens.get({ bufnr = 0 }))
end

---@return string[]
local function diagnostics()
  return vim.tbl_map(function(found)
    return ("%d:%d %s"):format(found.lnum + 1, found.col, found.message)
  end, vim.diagnostic.get(0))
end

---@return string[]
local function floating_window()
  local window = vim.b.lsp_floating_preview
  return window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false) or {}
end

---@return string[]
local function text()
  return vim.api.nvim_buf_get_lines(0, 0, -1, false)
end

---@param pattern string where to put the cursor
---@param wanted string
local function hover(pattern, wanted)
  vim.fn.search(pattern)
  vim.cmd.normal("K")
  show("hover", floating_window, wanted)
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
end

local succeeded, failure = pcall(function()
  assert(vim.b.current_syntax == "hcl", "the file is not highlighted")
  show("hints", hints, "pool-4")
  show("lenses", lenses, "2 instances")
  hover([[\* 2]], "4")

  vim.cmd([[silent 2s/2/3/]])
  show("hints after an edit", hints, "pool-6")
  show("lenses after an edit", lenses, "3 instances")
  hover("input", "node-2")

  vim.cmd([[silent 3s/local.size/local.sise/]])
  show("diagnostics", diagnostics, "local.sise")

  vim.fn.search("sise")
  vim.lsp.buf.code_action({ apply = true, context = { only = { "quickfix" } } })
  show("after a code action", text, "pool-${local.size")

  vim.fn.search([["\zsnode" ]])
  vim.lsp.buf.rename("worker")
  show("after a rename", text, "terraform_data.worker")
end)
if not succeeded then
  io.stderr:write(tostring(failure), "\n")
end
vim.cmd(succeeded and "qall!" or "cquit!")
