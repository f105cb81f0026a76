-- Uses `rgt lsp` as a person in Neovim would, in a workspace where an agent wrote lines 2 and 3 of app.py.

local function await(what, condition)
  assert(vim.wait(60000, condition, 10), 'never happened: ' .. what)
end

local function has(text, part)
  return text:find(part, 1, true) ~= nil
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
end

local told = {}
vim.lsp.handlers['window/showMessage'] = function(_, params)
  table.insert(told, params.message)
end

local function await_message(part)
  await(part, function() return #told > 0 end)
  local message = table.remove(told, 1)
  assert(has(message, part), message)
end

vim.cmd.edit('app.py')
local app = vim.api.nvim_get_current_buf()

local function await_hint(line, column)
  await('a hint on line ' .. line, function()
    local hints = vim.lsp.inlay_hint.get({ bufnr = app })
    local hint = #hints == 1 and hints[1].inlay_hint
    return hint and hint.position.line == line and hint.position.character == column and has(hint.label, 'Back off')
  end)
end

local function act(title)
  vim.api.nvim_set_current_buf(app)
  vim.api.nvim_win_set_cursor(0, { 3, 0 })
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return has(action.title, title) end })
end

local function await_buffer(name)
  await(name, function() return has(vim.api.nvim_buf_get_name(0), name) end)
end

await_hint(1, 18)
vim.api.nvim_buf_set_lines(app, 0, 0, false, { '# typed 🙂' })
await_hint(2, 18)

vim.api.nvim_win_set_cursor(0, { 4, 6 })
vim.lsp.buf.hover()
await('a hover', function() return vim.b[app].lsp_floating_preview ~= nil end)
local window = vim.b[app].lsp_floating_preview
local hover = text_of(vim.api.nvim_win_get_buf(window))
for _, part in ipairs({ 'claude', 'scripted-model', 'Back off', 'Doubling will do.' }) do
  assert(has(hover, part), hover)
end
vim.api.nvim_win_close(window, true)

vim.lsp.codelens.enable(true, { bufnr = app })
await('a lens', function()
  local found = vim.lsp.codelens.get({ bufnr = app })[1]
  return found and found.lens.range.start.line == 2 and has(found.lens.command.title, 'Back off')
end)

act('conversation')
await_buffer('conversation-')
assert(has(vim.api.nvim_get_current_line(), 'Write'), text_of(0))

act('Preview')
await_buffer('revert-')
assert(has(text_of(0), '\n-def wait(attempt):'), text_of(0))

act('Revert this')
await_message('unsaved edits')

vim.cmd.write()
vim.fn.system({ 'rgt', 'daemon', 'stop' })
await_message('the daemon is not running')
vim.fn.system({ 'rgt', 'daemon', 'start' })

act('Revert this')
await_message('reverted step')
await('the reverted text', function() return text_of(app) == '# typed 🙂\nimport time' end)
await('no hints', function() return #vim.lsp.inlay_hint.get({ bufnr = app }) == 0 end)
assert(#told == 0, vim.inspect(told))
