-- Displays messages and codes to one player.
--
-- These functions report the result of commands such as `-save` and `-load` in Warcraft III's chat. A
-- code is the text that a player types to restore saved progress, and `formattedLines` has the lines of the
-- latest one. `data` and `texts` are the generated integer and string tables, which include the messages.
-- `codePoints` is the shared buffer that `appendCodePoints` fills, and `byteStrings` maps a byte value to its
-- one-byte string.

--- A message is truncated to this many bytes before its markup is escaped.
MAX_MESSAGE_BYTES = 500
--- The game truncates displayed text at about 1,000 bytes, so a colored code is split once it exceeds this length.
MAX_COLORED_BYTES = 960

--- Displays `text`, which may contain the game's color markup, to the player for 60 seconds.
---@param playerId integer
---@param text string
function displayText(playerId, text)
  DisplayTimedTextToPlayer(Player(playerId), 0.0, 0.0, 60.0, text)
end

--- Returns the text of a message with its placeholders filled in. A message is three integers in `data`: the index
--- of its three consecutive fragments in `texts`, and for each of the two gaps between them the argument to insert
--- (1 for `firstMessageArgument`, 2 for `secondMessageArgument`, 0 for none).
---@param messageId integer
---@return string
function formatMessage(messageId)
  local address = MESSAGES + 3 * messageId
  local text = texts[data[address]]
  for gap = 1, 2 do
    if data[address + gap] == 1 then
      text = text .. firstMessageArgument
    elseif data[address + gap] == 2 then
      text = text .. secondMessageArgument
    end
    text = text .. texts[data[address] + gap]
  end
  return text
end

--- Displays a message to the player as plain text, or nothing if `messageId` is 0. The message may differ between
--- machines, because the number of JASS threads does not depend on it (see `records.lua`).
---@param playerId integer
---@param messageId integer
function showMessage(playerId, messageId)
  local text = ""
  local escapedText = ""
  if messageId > 0 then
    text = formatMessage(messageId)
  end
  -- A vertical bar starts markup unless it is doubled.
  for offset = 0, MAX_MESSAGE_BYTES - 1 do
    if offset >= #text then
      break
    end
    escapedText = escapedText .. SubString(text, offset, offset + 1)
    if SubString(text, offset, offset + 1) == "|" then
      escapedText = escapedText .. "|"
    end
  end
  if #text > 0 then
    displayText(playerId, escapedText)
  end
end

--- Displays a message whose placeholders are numbers.
---@param playerId integer
---@param messageId integer
---@param firstNumber integer
---@param secondNumber integer
function showNumberedMessage(playerId, messageId, firstNumber, secondNumber)
  firstMessageArgument = I2S(firstNumber)
  secondMessageArgument = I2S(secondNumber)
  showMessage(playerId, messageId)
end

---@param playerId integer
function showNotices(playerId)
  for index = 0, noticeCount - 1 do
    firstMessageArgument = noticeArguments[2 * index]
    secondMessageArgument = noticeArguments[2 * index + 1]
    showMessage(playerId, noticeIds[index])
  end
end

--- Returns the color markup for an ASCII character. Digits, upper case, lower case and symbols each have a color.
---@param character integer
---@return string
function getColorMarkup(character)
  if isInRange(character, ASCII_ZERO, ASCII_NINE) then
    return "|cffffcc00"
  elseif isInRange(character, ASCII_UPPER_A, ASCII_UPPER_Z) then
    return "|cff66ccff"
  elseif isInRange(character, ASCII_LOWER_A, ASCII_LOWER_Z) then
    return "|cff66ff66"
  end
  return "|cffff99ff"
end

--- Displays each of `formattedLines` in color, as a load command. Overwrites `codePoints`.
---@param playerId integer
function showFormattedCode(playerId)
  for line = 0, formattedLineCount - 1 do
    local text = LOAD_COMMAND .. " "
    local color = ""
    codePointCount = 0
    appendCodePoints(formattedLines[line])
    for index = 0, codePointCount - 1 do
      if #text > MAX_COLORED_BYTES then
        displayText(playerId, text .. "|r")
        text = ""
        color = ""
      end
      if codePoints[index] ~= ASCII_DASH and getColorMarkup(codePoints[index]) ~= color then
        color = getColorMarkup(codePoints[index])
        text = text .. color
      end
      text = text .. byteStrings[codePoints[index]]
    end
    displayText(playerId, text .. "|r")
  end
end

--- Displays the input in `codePoints`, with the character at `typoPosition` in red between brackets.
--- Positions count from 1. A position after the end is shown as an underscore.
---@param playerId integer
function showTypo(playerId)
  local text = ""
  for position = 1, codePointCount + boolToInt(typoPosition > codePointCount) do
    local character = "_"
    if position <= codePointCount and codePoints[position - 1] == ASCII_VERTICAL_BAR then
      character = "||"
    elseif position <= codePointCount then
      character = encodeCodePoint(codePoints[position - 1])
    end
    if position == typoPosition then
      character = "|cffff4040[" .. character .. "]|r"
    end
    text = text .. character
  end
  displayText(playerId, text)
end
