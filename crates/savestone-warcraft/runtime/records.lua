-- Reads and writes records: the files on one player's machine that contain a code and two numbers.
--
-- A "code" is the text that encodes a player's progress in a Warcraft III map. A record is a numbered slot, an entry
-- of the history of replaced codes, or the index of that history; `slots.lua` decides what they contain.
--
-- The game can read a file only by running it as a script (`Preloader`), and does so once in a game. A record's file
-- therefore sets ability tooltips, one for each line, and every record is cached. A line has the prefix "+" if more
-- lines follow, and "=" if it is the last.
--
-- Only one machine has the files, so the cache differs between machines. Game state must not depend on it, or the
-- players are disconnected (a "desync"). The number of JASS threads is game state too, and a long loop or an expensive
-- call starts one. So every machine calls the same functions, loops have fixed bounds, and NO_RECORD stands for
-- "do nothing" where a branch would skip a call.

LINES_PER_FILE = 10
MAX_FILES_PER_RECORD = 40
MAX_RECORD_LINES = 400
--- The tooltips of a file: its lines, and then the record's two numbers.
TOOLTIP_COUNT = 12
--- What a tooltip contains if the file does not set it.
MISSING_LINE = "!"

-- Record ids. The slots are 1 to 99, and history entry `n` is `NEW_CODE_RECORD + n`.
NO_RECORD = 0
INDEX_RECORD = 100
--- The code that is being saved. It has no file.
NEW_CODE_RECORD = 101

--- The raw codes (type ids) of the standard abilities whose tooltips transfer a file's content.
tooltipAbilities = newIntegerArray()
--- Their original tooltips, which are restored immediately after a file has run.
savedTooltips = newStringArray()
--- The tooltips that the last `runRecordFile` read.
fileTooltips = newStringArray()

--- The player whose records the functions access, and the directory of their files.
recordOwnerId = 0
recordDirectory = ""
--- Whether this machine is that player's.
isOwnerLocal = false
--- Whether `writeRecord` changes files.
canWriteRecords = false

-- The cache, indexed by `getRecordKey`.
isRecordCached = newIntegerArray()
recordLineCounts = newIntegerArray()
--- Indexed by `2 * key`, plus 0 or 1.
recordNumbers = newIntegerArray()
--- Indexed by `key * MAX_RECORD_LINES + lineIndex`: the line with its prefix.
recordLines = newStringArray()

--- Fills `tooltipAbilities`. The first ten and their order are part of the released file format.
function setUpRecords()
  tooltipAbilities[0] = 0x416d6c73
  tooltipAbilities[1] = 0x41726f63
  tooltipAbilities[2] = 0x416d6963
  tooltipAbilities[3] = 0x416d696c
  tooltipAbilities[4] = 0x41636c66
  tooltipAbilities[5] = 0x41636d67
  tooltipAbilities[6] = 0x41646566
  tooltipAbilities[7] = 0x41646973
  tooltipAbilities[8] = 0x41666274
  tooltipAbilities[9] = 0x4166626b
  tooltipAbilities[10] = 0x41666c6b
  tooltipAbilities[11] = 0x41666c61
end

--- Selects the records of a player, whose name must be the current one. The directory is named by a hash, because the
--- name may not be valid in a path.
---@param playerId integer
function selectRecordOwner(playerId)
  appendNameToHash()
  computeHash(0)
  recordDirectory = SAVE_DIRECTORY .. "\\" .. I2S(getHashWord(0) & 0x7fffffff) .. "\\"
  recordOwnerId = playerId
  isOwnerLocal = GetLocalPlayer() == Player(playerId)
  canWriteRecords = false
end

---@param recordId integer
---@return integer
function getRecordKey(recordId)
  return recordId * MAX_PLAYERS + recordOwnerId
end

--- Returns 0 for a record that does not exist. Like the other getters, it reads only the cache.
---@param recordId integer
---@return integer
function getRecordLineCount(recordId)
  return recordLineCounts[getRecordKey(recordId)]
end

---@param recordId integer
---@param lineIndex integer
---@return string
function getRecordLine(recordId, lineIndex)
  return recordLines[getRecordKey(recordId) * MAX_RECORD_LINES + lineIndex]
end

---@param recordId integer
---@param numberIndex integer
---@return integer
function getRecordNumber(recordId, numberIndex)
  return recordNumbers[2 * getRecordKey(recordId) + numberIndex]
end

---@param recordId integer
---@param numberIndex integer
---@param number integer
function setRecordNumber(recordId, numberIndex, number)
  recordNumbers[2 * getRecordKey(recordId) + numberIndex] = number
end

--- Makes `line` the last line of the record, at `lineIndex`.
---@param recordId integer
---@param lineIndex integer
---@param line string
function setLastRecordLine(recordId, lineIndex, line)
  recordLines[getRecordKey(recordId) * MAX_RECORD_LINES + lineIndex] = line
  recordLineCounts[getRecordKey(recordId)] = lineIndex + 1
  isRecordCached[getRecordKey(recordId)] = 1
end

--- Returns a string that identifies the record's code: its first line, and its last, which has the code's tag.
---@param recordId integer
---@return string
function getCodeIdentity(recordId)
  if getRecordLineCount(recordId) == 0 then
    return MISSING_LINE
  end
  return getRecordLine(recordId, 0) .. getRecordLine(recordId, getRecordLineCount(recordId) - 1)
end

--- Returns the path of the record's file `fileIndex`, from 0.
---@param recordId integer
---@param fileIndex integer
---@return string
function getRecordPath(recordId, fileIndex)
  local name = "slot " .. I2S(recordId)
  if recordId == INDEX_RECORD then
    name = "history\\" .. NAMESPACE .. " index"
  elseif recordId > INDEX_RECORD then
    name = "history\\" .. NAMESPACE .. " " .. I2S(recordId - NEW_CODE_RECORD)
  end
  return recordDirectory .. name .. "-" .. I2S(fileIndex + 1) .. ".pld"
end

--- Runs one file of a record, and fills `fileTooltips`. Only the owner's machine may call it.
---@param recordId integer
---@param fileIndex integer
function runRecordFile(recordId, fileIndex)
  for index = 0, TOOLTIP_COUNT - 1 do
    savedTooltips[index] = BlzGetAbilityTooltip(tooltipAbilities[index], 0)
    BlzSetAbilityTooltip(tooltipAbilities[index], MISSING_LINE, 0)
  end
  Preloader(getRecordPath(recordId, fileIndex))
  for index = 0, TOOLTIP_COUNT - 1 do
    fileTooltips[index] = BlzGetAbilityTooltip(tooltipAbilities[index], 0)
    BlzSetAbilityTooltip(tooltipAbilities[index], savedTooltips[index], 0)
  end
end

--- Fills the cache from the record's files, unless it is cached. A truncated record ends in MISSING_LINE.
---@param recordId integer
function readRecord(recordId)
  local hasMoreLines = isOwnerLocal and recordId ~= NO_RECORD and isRecordCached[getRecordKey(recordId)] == 0
  for fileIndex = 0, MAX_FILES_PER_RECORD - 1 do
    if hasMoreLines then
      runRecordFile(recordId, fileIndex)
      if fileIndex == 0 then
        isRecordCached[getRecordKey(recordId)] = 1
        setRecordNumber(recordId, 0, S2I(fileTooltips[LINES_PER_FILE]))
        setRecordNumber(recordId, 1, S2I(fileTooltips[LINES_PER_FILE + 1]))
        hasMoreLines = fileTooltips[0] ~= MISSING_LINE
      end
      for index = 0, LINES_PER_FILE - 1 do
        if hasMoreLines then
          -- A longer line is not a code, and would not fit in a sync message.
          setLastRecordLine(recordId, fileIndex * LINES_PER_FILE + index, SubString(fileTooltips[index], 0, 200))
          hasMoreLines = SubString(fileTooltips[index], 0, 1) == "+"
        end
      end
    end
  end
end

--- Adds a statement that sets tooltip `index` to the file that is being written.
---@param index integer
---@param text string
function writeTooltipStatement(index, text)
  -- The game writes the text unescaped into a `Preload` call. Close that call, and comment out its end.
  Preload("\")\ncall BlzSetAbilityTooltip(" .. I2S(tooltipAbilities[index]) .. ", \"" .. text .. "\", 0)\n//")
end

--- Writes the cached record to its files, if `canWriteRecords`.
---@param recordId integer
function writeRecord(recordId)
  local lineTotal = getRecordLineCount(recordId) * boolToInt(canWriteRecords)
  for fileIndex = 0, MAX_FILES_PER_RECORD - 1 do
    if fileIndex * LINES_PER_FILE < lineTotal then
      PreloadGenClear()
      PreloadGenStart()
      for index = 0, LINES_PER_FILE - 1 do
        if fileIndex * LINES_PER_FILE + index < lineTotal then
          writeTooltipStatement(index, getRecordLine(recordId, fileIndex * LINES_PER_FILE + index))
        end
      end
      writeTooltipStatement(LINES_PER_FILE, I2S(getRecordNumber(recordId, 0)))
      writeTooltipStatement(LINES_PER_FILE + 1, I2S(getRecordNumber(recordId, 1)))
      PreloadGenEnd(getRecordPath(recordId, fileIndex))
    end
  end
end

--- Copies the lines and the first number of the cached record `sourceId` to `targetId`, and writes that.
---@param sourceId integer
---@param targetId integer
function copyRecord(sourceId, targetId)
  local lineTotal = getRecordLineCount(sourceId) * boolToInt(targetId ~= NO_RECORD)
  for fileIndex = 0, MAX_FILES_PER_RECORD - 1 do
    if fileIndex * LINES_PER_FILE < lineTotal then
      for index = 0, LINES_PER_FILE - 1 do
        local lineIndex = fileIndex * LINES_PER_FILE + index
        if lineIndex < lineTotal then
          setLastRecordLine(targetId, lineIndex, getRecordLine(sourceId, lineIndex))
        end
      end
    end
  end
  setRecordNumber(targetId, 0, getRecordNumber(sourceId, 0))
  writeRecord(targetId)
end

--- Makes `formattedLines` the content of NEW_CODE_RECORD.
function cacheNewCode()
  for lineIndex = 0, formattedLineCount - 1 do
    local prefix = "+"
    if lineIndex == formattedLineCount - 1 then
      prefix = "="
    end
    setLastRecordLine(NEW_CODE_RECORD, lineIndex, prefix .. formattedLines[lineIndex])
  end
end

--- Writes `formattedLines` to the text file `fileName` in the directory `all codes`, for the player to read.
---@param fileName string
function writeCodeAsText(fileName)
  if isOwnerLocal then
    PreloadGenClear()
    PreloadGenStart()
  end
  for lineIndex = 0, formattedLineCount - 1 do
    if isOwnerLocal then
      Preload(LOAD_COMMAND .. " " .. formattedLines[lineIndex])
    end
  end
  if isOwnerLocal then
    PreloadGenEnd(recordDirectory .. "all codes\\" .. fileName .. ".txt")
  end
end
