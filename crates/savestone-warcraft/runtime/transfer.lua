-- Sends a record from its owner's machine to all machines, which then decode it.
--
-- A "record" is a file with a save code (see `records.lua`, whose rules against a desync apply to sending). Decoding
-- changes game state in JASS, so every machine must do it. A transfer is a sequence of "sync messages", Warcraft III's
-- broadcasts, which arrive in order: a header, the level, and then the record's lines with their prefixes.

-- The purposes of a transfer. Each is one digit.
TRANSFER_TO_LOAD = 1
TRANSFER_TO_LIST_SLOT = 2
TRANSFER_TO_LIST_DISPLACED = 3
TRANSFER_TO_LIST_ENTRY = 4
--- Precedes the purpose, and the number of the slot or history entry.
HEADER_PREFIX = "@"
LEVEL_PREFIX = "^"

-- By player id: the transfer in progress. The purpose is 0 if there is none.
transferPurposes = newIntegerArray()
transferNumbers = newIntegerArray()
transferLevels = newIntegerArray()
receivedLineCounts = newIntegerArray()
--- Indexed by `playerId * MAX_RECORD_LINES + lineIndex`.
receivedLines = newStringArray()

--- Reads and sends a record. One that does not exist is sent as MISSING_LINE for a load, and otherwise not at all.
---@param purpose integer
---@param number integer
---@param recordId integer
function sendRecord(purpose, number, recordId)
  readRecord(recordId)
  local lineTotal = getRecordLineCount(recordId) * boolToInt(isOwnerLocal)
  if lineTotal > 0 or (isOwnerLocal and purpose == TRANSFER_TO_LOAD) then
    BlzSendSyncData(NAMESPACE, HEADER_PREFIX .. I2S(purpose) .. I2S(number))
    BlzSendSyncData(NAMESPACE, LEVEL_PREFIX .. I2S(getRecordNumber(recordId, RECORD_LEVEL)))
    if lineTotal == 0 then
      BlzSendSyncData(NAMESPACE, MISSING_LINE)
    end
  end
  for fileIndex = 0, MAX_FILES_PER_RECORD - 1 do
    if fileIndex * LINES_PER_FILE < lineTotal then
      for index = 0, LINES_PER_FILE - 1 do
        if fileIndex * LINES_PER_FILE + index < lineTotal then
          local line = getRecordLine(recordId, fileIndex * LINES_PER_FILE + index)
          -- An edited file may have a line that resembles another kind of message.
          if SubString(line, 0, 1) ~= "+" and SubString(line, 0, 1) ~= "=" then
            line = "="
          end
          BlzSendSyncData(NAMESPACE, line)
        end
      end
    end
  end
end

--- Returns the number in `message` from byte `start`, or 0.
---@param message string
---@param start integer
---@return integer
function parseMessageNumber(message, start)
  if #message <= start then
    return 0
  end
  return S2I(SubString(message, start, #message))
end

--- Handles a sync message from the player. Returns the purpose of the transfer that it completes, or 0.
---@param playerId integer
---@param message string
---@return integer
function receiveMessage(playerId, message)
  local prefix = SubString(message, 0, 1)
  local purpose = transferPurposes[playerId]
  if prefix == REVISION_PREFIX then
    announcedRevisions[playerId] = parseMessageNumber(message, 1) + 1
  elseif prefix == HEADER_PREFIX then
    transferPurposes[playerId] = parseMessageNumber(SubString(message, 0, 2), 1)
    transferNumbers[playerId] = parseMessageNumber(message, 2)
    receivedLineCounts[playerId] = 0
  elseif prefix == LEVEL_PREFIX then
    transferLevels[playerId] = parseMessageNumber(message, 1)
  elseif purpose > 0 then
    receivedLines[playerId * MAX_RECORD_LINES + receivedLineCounts[playerId]] = message
    receivedLineCounts[playerId] = receivedLineCounts[playerId] + 1
    if prefix ~= "+" or receivedLineCounts[playerId] == MAX_RECORD_LINES then
      transferPurposes[playerId] = 0
      return purpose
    end
  end
  return 0
end

--- Returns the `getCodeIdentity` of the received record.
---@param playerId integer
---@return string
function getReceivedIdentity(playerId)
  local start = playerId * MAX_RECORD_LINES
  return receivedLines[start] .. receivedLines[start + receivedLineCounts[playerId] - 1]
end

--- Decodes the received record and returns its value. On failure it sets `errorCode`: to NO_FILE if the record does
--- not exist, and to ALTERED_FILE if its code is malformed.
---@param playerId integer
---@return integer
function decodeReceivedRecord(playerId)
  local start = playerId * MAX_RECORD_LINES
  if receivedLines[start] == MISSING_LINE then
    setError(NO_FILE, I2S(transferNumbers[playerId]))
    return 0
  end
  codePointCount = 0
  for index = start, start + receivedLineCounts[playerId] - 1 do
    if codePointCount <= MAX_INPUT_LENGTH then
      appendCodePoints(SubString(receivedLines[index], 1, #receivedLines[index]) .. " ")
    end
  end
  local value = decodeInput()
  if isInRange(errorCode, 1, NOT_YOURS - 1) then
    errorCode = ALTERED_FILE
    firstMessageArgument = I2S(transferNumbers[playerId])
  end
  return value
end
