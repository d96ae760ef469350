-- The error and the notices of the current operation.
--
-- JASS has no exceptions, so a function that fails calls `setError` and returns a placeholder. Callers test
-- `errorCode` before they rely on a result.
--
-- An operation is one save or load in a Warcraft III map; `beginOperation` clears the state. This Lua is also
-- compiled to JASS, the game's other script language. A message id selects a text for the player, such as
-- "The slots are 1 to {slots}.", whose placeholders `formatMessage` fills in.

--- The message id (see `layout.lua`) of the first error, or 0 if there is none.
errorCode = 0
--- The values of the first and second placeholders of the next message that is formatted.
firstMessageArgument = ""
secondMessageArgument = ""

-- The notices: messages that do not stop the operation, such as the name of an item that a load could not give.
noticeIds = newIntegerArray()
--- Indexed by twice the notice's index, plus 0 or 1.
noticeArguments = newStringArray()
noticeCount = 0

--- Records an error, unless one is already recorded. `argument` is the value of its message's first placeholder.
---@param messageId integer
---@param argument string
function setError(messageId, argument)
  if errorCode == 0 then
    errorCode = messageId
    firstMessageArgument = argument
  end
end

--- Adds a notice, unless one with the same message and first argument has been added.
---@param messageId integer
---@param firstArgument string
---@param secondArgument string
function addNotice(messageId, firstArgument, secondArgument)
  for index = 0, noticeCount - 1 do
    if noticeIds[index] == messageId and noticeArguments[2 * index] == firstArgument then
      return
    end
  end
  noticeIds[noticeCount] = messageId
  noticeArguments[2 * noticeCount] = firstArgument
  noticeArguments[2 * noticeCount + 1] = secondArgument
  noticeCount = noticeCount + 1
end
