-- Builds the value to save from a player's heroes, gold and lumber. It changes nothing in the game.
--
-- The `-save` command calls `capturePlayerState`. A schema declares the saved fields. A field's "binding" is
-- the game property that it is read from, such as GOLD; a list's "role" says whether its elements are heroes,
-- items or abilities. A "catalog" lists the object types that a field allows, each with a "raw code", the
-- game's type id. The "buffers" are the arrays `stats`, `entryIds` and `entryAmounts` of `heroes.lua`.
--
-- `typeAddress` and `listType` index a type descriptor in the array `data`, with field offsets such as KIND.
-- A value is the index of a tree node in the array `heap`. To "record" an error is to set `errorCode`.

--- One more than the highest hero index whose properties `buildValue` has read.
capturedHeroCount = 0

--- Returns whether the schema's `skip_items` setting leaves the item type `rawCode` out of a code.
---@param rawCode integer
---@return boolean
function isSkippedItem(rawCode)
  local itemType = data[BOUND_TYPES + ITEM]
  if itemType > 0 and SKIPS_UNLISTED_ITEMS then
    return findIndex(data[itemType + ENTRY_CODES], data[itemType + MAX_NUMBER] + 1, rawCode) < 0
  end
  return findIndex(SKIPPED_ITEMS + 1, data[SKIPPED_ITEMS], rawCode) >= 0
end

--- Appends the item in `slot` to the list at `listOffset`. A skipped item becomes an empty slot and a notice.
---@param hero unit
---@param slot integer
---@param listOffset integer
function captureItem(hero, slot, listOffset)
  local rawCode = getItemTypeInSlot(hero, slot)
  if rawCode == 0 then
    appendEntry(listOffset, 0, 0)
  elseif isSkippedItem(rawCode) then
    addNotice(SKIPPED, GetObjectName(rawCode), "")
    appendEntry(listOffset, 0, 0)
  else
    appendEntry(listOffset, rawCode, GetItemCharges(UnitItemInSlot(hero, slot)))
  end
end

--- Copies the stats, inventory slots and catalog abilities of `heroes[heroIndex]` into the buffers.
---@param heroIndex integer
function captureHero(heroIndex)
  local unit = heroes[heroIndex]
  stats[heroIndex * STATS_PER_HERO + HERO_TYPE] = getBaseType(unit)
  for binding = HERO_LEVEL, INTELLIGENCE do
    stats[heroIndex * STATS_PER_HERO + binding] = getHeroStat(unit, binding)
  end
  entryCounts[getListOffset(heroIndex, ROLE_ITEMS)] = 0
  entryCounts[getListOffset(heroIndex, ROLE_ABILITIES)] = 0
  for slot = 0, INVENTORY_SIZE - 1 do
    captureItem(unit, slot, getListOffset(heroIndex, ROLE_ITEMS))
  end
  local abilityType = data[BOUND_TYPES + ABILITY]
  if abilityType == 0 then
    return
  end
  for entry = 0, data[abilityType + MAX_NUMBER] do
    local rawCode = data[data[abilityType + ENTRY_CODES] + entry]
    if GetUnitAbilityLevel(unit, rawCode) > 0 then
      appendEntry(getListOffset(heroIndex, ROLE_ABILITIES), rawCode, GetUnitAbilityLevel(unit, rawCode))
    end
  end
end

--- Builds a list for `buildValue`. It has an element for each hero, item or ability if the type has such a role, and
--- otherwise its minimum length. Records TOO_MANY_HEROES if the heroes exceed its maximum length.
---@param listType integer
---@param heroIndex integer
---@param entryIndex integer
---@return integer
function buildList(listType, heroIndex, entryIndex)
  local role = data[listType + ROLE]
  local listOffset = getListOffset(heroIndex, role)
  local count = data[listType + MINIMUM]
  if role == ROLE_HEROES then
    count = heroCount
  elseif role > 0 then
    count = entryCounts[listOffset]
  end
  local maxLength = data[listType + MINIMUM] + data[listType + MAX_NUMBER]
  local isElementOptional = data[getChildType(listType, 0) + KIND] == OPTIONAL
  local list = allocateList(count + data[listType + MINIMUM])
  for index = 0, count - 1 do
    if role == ROLE_HEROES and index >= maxLength then
      setError(TOO_MANY_HEROES, I2S(maxLength))
    elseif role == ROLE_HEROES then
      appendChild(list, buildValue(getChildType(listType, 0), index, 0))
    elseif role == 0 then
      appendChild(list, buildValue(getChildType(listType, 0), heroIndex, entryIndex))
    elseif entryIds[listOffset + index] ~= 0 or (isElementOptional and maxLength >= count) then
      -- An empty slot is stored as an absent element if all slots fit, so that each item keeps its slot.
      appendChild(list, buildValue(getChildType(listType, 0), heroIndex, index))
    end
  end
  while isElementOptional and heap[list] < data[listType + MINIMUM] do
    appendChild(list, allocateNode(0))
  end
  return list
end

--- Builds a value of the type from the buffers. `heroIndex` and `entryIndex` select the hero and the item or ability
--- that enclosing lists refer to. Unbound fields get their defaults.
---@param typeAddress integer
---@param heroIndex integer
---@param entryIndex integer
---@return integer
function buildValue(typeAddress, heroIndex, entryIndex)
  local binding = data[typeAddress + BINDING]
  local kind = data[typeAddress + KIND]
  if data[typeAddress + DEFAULT] > 0 then
    return copyConstant(data[typeAddress + DEFAULT])
  elseif kind == LIST then
    return buildList(typeAddress, heroIndex, entryIndex)
  elseif kind == OPTIONAL then
    local role = data[typeAddress + ROLE]
    local isPresent = role <= ROLE_HEROES or entryIds[getListOffset(heroIndex, role) + entryIndex] ~= 0
    if isPresent then
      return allocateOptional(buildValue(getChildType(typeAddress, 0), heroIndex, entryIndex))
    end
    return allocateNode(0)
  elseif kind == RECORD then
    local record = allocateNode(data[typeAddress + CHILD_COUNT])
    for field = 0, data[typeAddress + CHILD_COUNT] - 1 do
      setChild(record, field, buildValue(getChildType(typeAddress, field), heroIndex, entryIndex))
    end
    return record
  end
  -- The type is a bound scalar. Bindings from GOLD upwards belong to the player, and use hero index 0.
  local gameValue = stats[heroIndex * STATS_PER_HERO * boolToInt(binding < GOLD) + binding]
  if binding < GOLD and heroIndex >= capturedHeroCount then
    capturedHeroCount = heroIndex + 1
  end
  if binding == ITEM or binding == ABILITY then
    gameValue = entryIds[getListOffset(heroIndex, ROLE_ITEMS + boolToInt(binding == ABILITY)) + entryIndex]
  elseif binding == CHARGES or binding == ABILITY_LEVEL then
    gameValue = entryAmounts[getListOffset(heroIndex, ROLE_ITEMS + boolToInt(binding == ABILITY_LEVEL)) + entryIndex]
  end
  if kind == CHOICE then
    return convertFromRawCode(typeAddress, gameValue)
  end
  return convertFromScaled(typeAddress, gameValue)
end

--- Returns the value of the player's current state, in the newest version. Records NO_HERO, TOO_MANY_HEROES or a
--- conversion error on failure.
---@param playerId integer
---@return integer
function capturePlayerState(playerId)
  heroCount = 0
  if hasHeroBindings() then
    findHeroes(playerId)
    if heroCount == 0 then
      setError(NO_HERO, "")
      return 0
    end
  end
  for heroIndex = 0, heroCount - 1 do
    captureHero(heroIndex)
  end
  for binding = GOLD, LUMBER do
    stats[binding] = GetPlayerState(Player(playerId), getResourceState(binding))
  end
  capturedHeroCount = 0
  local value = buildValue(getVersionField(NEWEST_VERSION, ROOT_TYPE), 0, 0)
  if capturedHeroCount < heroCount then
    setError(TOO_MANY_HEROES, I2S(capturedHeroCount))
  end
  return value
end
