-- Encodes and decodes whole codes, for the player name that `setCurrentName` has set.
--
-- Decoding tries each alphabet with each label mode, and then the classic format. If all attempts fail, it reports
-- the most informative error.
--
-- A code is the text that a player types to restore saved progress; `save.lua` and `extract.lua` are the main
-- callers. `value` is the index of a tree of saved fields in the array `heap`, `body` has a code's digits,
-- and `data` is the compiled schema, whose versions may use different alphabets. Each line of a multi-line
-- code starts with a "label" such as `2/3` (part 2 of 3), and a "label mode" says where the scanner
-- recognizes one. The "classic" format is an older, unauthenticated one. A "repair" is a valid code that is
-- one typo away from the input. To "record" an error is to set `errorCode`.

--- The maximum number of code points that `decodeWholeInput` accepts.
MAX_INPUT_LENGTH = 30000

-- The error with the highest priority among the attempts of the current `decodeWholeInput`.
bestErrorPriority = 0
bestErrorCode = 0
bestTypoPosition = 0
bestFirstArgument = ""
bestSecondArgument = ""
-- The label of the first line in that attempt.
bestPartNumber = 0
bestPartCount = 0
--- Whether an attempt found several repairs.
hasAmbiguousRepair = false

--- Validates `value` and encodes it, in the newest version, into `body` and `formattedLines`. On failure it records
--- an error.
---@param value integer
function encodeValue(value)
  local rootType = getVersionField(NEWEST_VERSION, ROOT_TYPE)
  normalizeValue(rootType, value)
  if errorCode > 0 then
    return
  end
  if HAS_CLASSIC then
    if NEWEST_VERSION == 1 then
      encodeClassic(value)
      return
    end
  end
  limbCount = 0
  pushValue(rootType, value)
  if errorCode == 0 then
    signAndScramble()
  end
  if errorCode == 0 then
    formatBody(getVersionField(NEWEST_VERSION, ALPHABET))
  end
end

--- Keeps the current error if its priority exceeds that of all earlier attempts. From lowest to highest, the order
--- is BAD_CHARACTER, MISTYPED, MISTYPED_AT, any other error, and a typo with exactly one repair. Such a repair is
--- formatted in `alphabet` into `formattedLines`.
---@param alphabet integer
function rankError(alphabet)
  local priority = 4
  hasAmbiguousRepair = hasAmbiguousRepair or repairCount > 1
  if repairCount == 1 then
    priority = 5
  elseif isInRange(errorCode, BAD_CHARACTER, MISTYPED_AT) then
    priority = 1 + errorCode - BAD_CHARACTER
  end
  if priority > bestErrorPriority then
    bestErrorPriority = priority
    bestErrorCode = errorCode
    bestTypoPosition = typoPosition
    bestFirstArgument = firstMessageArgument
    bestSecondArgument = secondMessageArgument
    bestPartNumber = linePartNumbers[0]
    bestPartCount = linePartCounts[0]
    if repairCount == 1 then
      bodyLength = repairedBodyLength
      for index = 0, bodyLength - 1 do
        body[index] = repairedBody[index]
      end
      formatBody(alphabet)
    end
  end
end

--- Decodes all of `codePoints` as one code. Returns its value in the newest version, and leaves its digits in `body`.
--- On failure it sets `errorCode` and returns 0. `typoPosition` is then the typo's position if that is known, and
--- `formattedLines` contains the repaired code if there is exactly one.
---@param triesClassic boolean
---@return integer
function decodeWholeInput(triesClassic)
  errorCode = 0
  hasAmbiguousRepair = false
  formattedLineCount = 0
  typoPosition = 0
  if codePointCount > MAX_INPUT_LENGTH then
    setError(TOO_LONG, "")
    return 0
  end
  scanInput(LABELS_ANYWHERE)
  if inputCharacterCount == 0 then
    setError(EMPTY, "")
    return 0
  end
  -- An apparent label may be a typo, or digits of an alphabet that contains a slash, so try the other modes too.
  local lastLabelMode = LABELS_ANYWHERE
  if linePartCounts[0] > 0 then
    lastLabelMode = LABELS_NONE
  end
  bestErrorPriority = 0
  for index = 1, data[ALPHABETS] do
    for labelMode = LABELS_ANYWHERE, lastLabelMode do
      if lastLabelMode ~= LABELS_ANYWHERE then
        scanInput(labelMode)
      end
      local value = decodeLines(data[ALPHABETS + index])
      if value > 0 then
        return value
      end
      rankError(data[ALPHABETS + index])
    end
  end
  if HAS_CLASSIC then
    -- Skip the classic format if a repair was found: its weak check digit might accept a mistyped newer code.
    if triesClassic and formattedLineCount == 0 then
      scanInput(LABELS_NONE)
      local value = decodeClassic()
      if value > 0 and READS_CLASSIC then
        return upgradeToNewest(1, value)
      elseif value > 0 then
        setError(TOO_OLD, "")
      end
      if value > 0 or READS_CLASSIC then
        rankError(0)
      end
    end
  end
  errorCode = bestErrorCode
  typoPosition = bestTypoPosition
  firstMessageArgument = bestFirstArgument
  secondMessageArgument = bestSecondArgument
  if typoPosition > 0 then
    firstMessageArgument = I2S(typoPosition)
  end
  return 0
end
