-- Loads a decoded code into a Warcraft III game, without losing the heroes that it replaces.
--
-- A "code" is the text that encodes a player's progress, and its "fingerprint" is a 32-bit hash of its digits, `body`.
-- A "slot" is a numbered save on the player's disk, and the "history" has the codes that are in no slot. A "hook" is a
-- callback of the map. `value` is the index of a tree of saved fields in the array `heap`. To "record" an error is to
-- set `errorCode`. A "notice" is a message that is not an error.

--- By player id: the `computeHeroSignature` at the last warning that a load would lose the heroes.
warnedHeroSignatures = newIntegerArray()

--- Returns whether a code can contain `hero`. A map may give each player a helper hero that no code contains.
---@param hero unit
---@return boolean
function isSavableHero(hero)
  return not isBound(HERO_TYPE) or isListedHeroType(getBaseType(hero))
end

--- Returns whether any of `heroes` has experience or, unless it is a helper hero, an item.
---@return boolean
function hasHeroProgress()
  for heroIndex = 0, heroCount - 1 do
    local hero = heroes[heroIndex]
    if GetHeroLevel(hero) > 1 or GetHeroXP(hero) > 0 then
      return true
    end
    for slot = 0, INVENTORY_SIZE - 1 do
      if UnitItemInSlot(hero, slot) ~= nil and isSavableHero(hero) then
        return true
      end
    end
  end
  return false
end

--- Returns whether the prepared load gives its first hero less of an attribute than one of `heroes` has.
---@return boolean
function lowersAttributes()
  for heroIndex = 0, heroCount - 1 do
    for binding = STRENGTH, INTELLIGENCE do
      if hasStat[binding] == 1 and getHeroStat(heroes[heroIndex], binding) > stats[binding]
        and isSavableHero(heroes[heroIndex]) then
        return true
      end
    end
  end
  return false
end

--- Returns whether the prepared load lowers gold or lumber that the player has gained in this game.
---@param playerId integer
---@return boolean
function lowersResources(playerId)
  for binding = GOLD, LUMBER do
    local amount = GetPlayerState(Player(playerId), getResourceState(binding))
    if hasStat[binding] == 1 and amount > stats[binding] and amount > initialResources[2 * playerId + binding - GOLD] then
      return true
    end
  end
  return false
end

--- Returns whether the load that `prepareLoad` has prepared discards progress that a code can contain.
---@param playerId integer
---@return boolean
function replacesProgress(playerId)
  if loadedHeroCount > 0 and not (KEEPS_HEROES and isBound(HERO_TYPE)) and (hasHeroProgress() or lowersAttributes()) then
    return true
  elseif heroCount > 0 then
    return isSavableHero(heroes[0]) and lowersResources(playerId)
  end
  return not hasHeroBindings() and lowersResources(playerId)
end

--- Returns a number other than 0 that changes when one of `heroes` gains a level or changes an item.
---@return integer
function computeHeroSignature()
  local signature = 0
  for heroIndex = 0, heroCount - 1 do
    signature = signature + GetHeroLevel(heroes[heroIndex])
    for slot = 0, INVENTORY_SIZE - 1 do
      signature = signature + (getItemTypeInSlot(heroes[heroIndex], slot) & 0xffff)
    end
  end
  return signature + 1
end

--- Encodes the player's current state into NEW_CODE_RECORD, and returns whether it differs from the last code that the
--- player saved. If it cannot be encoded, this shows the reason and records CONFIRM_LOAD, unless the player has had that
--- warning for the same heroes.
---@param playerId integer
---@return boolean
function encodeUnsavedProgress(playerId)
  local signature = computeHeroSignature()
  makePlayerCode(playerId)
  if errorCode == 0 then
    return getCodeIdentity(NEW_CODE_RECORD) ~= ancestorIdentities[playerId]
  elseif warnedHeroSignatures[playerId] == signature then
    errorCode = 0
  else
    showMessage(playerId, errorCode)
    warnedHeroSignatures[playerId] = signature
    errorCode = CONFIRM_LOAD
  end
  return false
end

--- Applies the value of the code in `body`, which has `identity` and is in `slot` (0 if unknown). It changes nothing,
--- and records an error, if the code was made in this game, a required hook or hero is missing, the ON_CHECK hook
--- rejects it, or the current heroes would be lost.
---@param playerId integer
---@param value integer
---@param identity string
---@param slot integer
function loadValue(playerId, value, identity, slot)
  local version = decodedVersion
  if wasMadeInThisGame[computeFingerprint()] == 1 then
    setError(SAME_GAME, "")
  elseif NEEDS_HOOKS and not hasHook(ON_LOAD) then
    setError(NO_HOOK, "")
  else
    prepareLoad(playerId, value, version)
    runHooks(ON_CHECK, playerId, value)
  end
  if errorCode == 0 and replacesProgress(playerId) then
    if encodeUnsavedProgress(playerId) then
      storeNewCodeInHistory()
      showNotices(playerId)
    end
    -- Saving has overwritten the buffers.
    prepareLoad(playerId, value, version)
  end
  if errorCode > 0 then
    return
  end
  hasLoaded[playerId] = 1
  -- These two protect the slot, and stay in effect unless the load completes, even if a Lua hook raises an error.
  isSlotRequired[playerId] = 1
  ancestorIdentities[playerId] = ""
  noticeCount = 0
  applyLoad(playerId)
  local isComplete = noticeCount == 0
  showNotices(playerId)
  runHooks(ON_LOAD, playerId, value)
  if errorCode == 0 and isComplete then
    if hasHeroBindings() and not KEEPS_HEROES then
      -- The hook may have replaced the units.
      findHeroes(playerId)
    end
    setAncestor(playerId, identity)
    isSlotRequired[playerId] = 0
    lastSlots[playerId] = slot
    continuationCounts[playerId] = 0
    showMessage(playerId, LOADED)
  end
end
