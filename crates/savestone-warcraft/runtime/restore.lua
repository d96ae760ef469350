-- Applies the bound fields of a loaded value to a player's heroes, gold and lumber.
--
-- A load has two phases, so that a hook can reject it in between. `prepareLoad` fills the buffers of `heroes.lua`
-- and changes nothing in the game. `applyLoad` then changes the game, reads the result back, and adds a notice (a
-- message for the player) for each thing that the game has not accepted.
--
-- The `-load` command calls both, with the value that a save code decodes to. A field is "bound" if the
-- schema ties it to a Warcraft III property, its "binding", such as GOLD. A list's "role" says whether its
-- elements are heroes, items or abilities. The "buffers" are `stats`, by hero and binding, and `entryIds` and
-- `entryAmounts`, which have each item's or ability's "raw code" (type id) and its charges or level. A "hook"
-- is a callback of the map.
--
-- `typeAddress` indexes a type descriptor in `data`, the compiled schema, and `value` indexes a tree node in
-- the array `heap`. To "record" an error is to set `errorCode`.

--- The game treats a unit with less life than this as dead.
MIN_ALIVE_LIFE = 0.405
--- The maximum number of `SelectHeroSkill` calls for one ability.
MAX_LEARNED_LEVEL = 1000

--- Indexed like `stats`: 1 if the loaded value contains the stat, otherwise 0.
hasStat = newIntegerArray()
--- One more than the highest hero index in the loaded value.
loadedHeroCount = 0
--- Whether the loaded code predates the field for charges, whose default of 0 then means the item type's charges.
hasDefaultCharges = false
--- The existing heroes that `replaceHeroes` removes after it has created the new ones.
replacedHeroes = newUnitArray()

--- Copies the bound fields of `value` into the buffers. `heroIndex` and `entryIndex` select the hero and the item or
--- ability that enclosing lists refer to.
---@param typeAddress integer
---@param value integer
---@param heroIndex integer
---@param entryIndex integer
function copyValueToBuffers(typeAddress, value, heroIndex, entryIndex)
  local binding = data[typeAddress + BINDING]
  -- An optional element has a role too, but only that of a list selects a hero or an entry.
  local role = data[typeAddress + ROLE] * boolToInt(data[typeAddress + KIND] == LIST)
  if data[typeAddress + DEFAULT] > 0 then
    return
  elseif binding == 0 then
    for index = 0, heap[value] - 1 do
      local childType = getTypeOfChild(typeAddress, value, index)
      if role == ROLE_HEROES then
        copyValueToBuffers(childType, getChild(value, index), index, 0)
      elseif role == 0 then
        copyValueToBuffers(childType, getChild(value, index), heroIndex, entryIndex)
      else
        copyValueToBuffers(childType, getChild(value, index), heroIndex, index)
      end
    end
    return
  end
  -- Clear the buffers of each hero when its first field is reached.
  while binding < GOLD and loadedHeroCount <= heroIndex do
    for stat = 0, ABILITY_LEVEL do
      hasStat[loadedHeroCount * STATS_PER_HERO + stat] = 0
    end
    entryCounts[getListOffset(loadedHeroCount, ROLE_ITEMS)] = 0
    entryCounts[getListOffset(loadedHeroCount, ROLE_ABILITIES)] = 0
    loadedHeroCount = loadedHeroCount + 1
  end
  local gameValue = convertToScaled(typeAddress, value)
  if data[typeAddress + KIND] == CHOICE then
    gameValue = data[data[typeAddress + ENTRY_CODES] + heap[value + 1]]
  end
  if binding == HERO_TYPE then
    -- The code may have been saved in an alternate form, before the schema declared it.
    gameValue = getDeclaredBaseType(gameValue)
  elseif binding == CHARGES and gameValue == 0 and hasDefaultCharges then
    gameValue = -1
  elseif binding >= GOLD then
    heroIndex = 0
  end
  stats[heroIndex * STATS_PER_HERO + binding] = gameValue
  hasStat[heroIndex * STATS_PER_HERO + binding] = 1
  if isInRange(binding, ITEM, ABILITY_LEVEL) then
    local listOffset = getListOffset(heroIndex, ROLE_ITEMS + boolToInt(binding >= ABILITY))
    while entryCounts[listOffset] <= entryIndex do
      appendEntry(listOffset, 0, -1)
    end
    if data[typeAddress + KIND] == CHOICE then
      entryIds[listOffset + entryIndex] = gameValue
    else
      entryAmounts[listOffset + entryIndex] = gameValue
    end
  end
end

--- Gives `unit` the ability `rawCode` at `level`.
---@param unit unit
---@param rawCode integer
---@param level integer
function grantAbility(unit, rawCode, level)
  -- Learn the ability first, so that it uses up the hero's skill points as it did in the saved game.
  for _ = GetUnitAbilityLevel(unit, rawCode) + 1, getMinimum(level, MAX_LEARNED_LEVEL) do
    SelectHeroSkill(unit, rawCode)
  end
  if GetUnitAbilityLevel(unit, rawCode) == 0 then
    UnitAddAbility(unit, rawCode)
    -- A morph would remove the ability otherwise.
    UnitMakeAbilityPermanent(unit, true, rawCode)
  end
  SetUnitAbilityLevel(unit, rawCode, level)
end

--- Sets the base strength, agility and intelligence of `heroes[heroIndex]`, where the loaded value contains them.
---@param heroIndex integer
function restoreAttributes(heroIndex)
  local unit = heroes[heroIndex]
  local statsOffset = heroIndex * STATS_PER_HERO
  if hasStat[statsOffset + STRENGTH] == 1 then
    SetHeroStr(unit, stats[statsOffset + STRENGTH], true)
  end
  if hasStat[statsOffset + AGILITY] == 1 then
    SetHeroAgi(unit, stats[statsOffset + AGILITY], true)
  end
  if hasStat[statsOffset + INTELLIGENCE] == 1 then
    SetHeroInt(unit, stats[statsOffset + INTELLIGENCE], true)
  end
end

--- Adds a REDUCED notice if the game has set the property `binding` to less than the loaded value has.
---@param heroIndex integer
---@param binding integer
---@param actual integer
function verifyStat(heroIndex, binding, actual)
  local index = heroIndex * STATS_PER_HERO + binding
  if hasStat[index] == 1 and actual < stats[index] then
    addNotice(REDUCED, texts[data[data[BOUND_TYPES + binding] + PATH]], I2S(stats[index]))
  end
end

--- Compares the stats and abilities of `heroes[heroIndex]` with the buffers, and adds a notice for each loss.
---@param heroIndex integer
function verifyHero(heroIndex)
  local listOffset = getListOffset(heroIndex, ROLE_ABILITIES)
  for binding = HERO_LEVEL, INTELLIGENCE do
    verifyStat(heroIndex, binding, getHeroStat(heroes[heroIndex], binding))
  end
  for index = listOffset, listOffset + entryCounts[listOffset] - 1 do
    if entryIds[index] ~= 0 and entryAmounts[index] ~= 0 then
      local level = GetUnitAbilityLevel(heroes[heroIndex], entryIds[index])
      if level == 0 then
        addNotice(INCOMPLETE, GetObjectName(entryIds[index]), "")
      elseif level < entryAmounts[index] then
        addNotice(REDUCED, GetObjectName(entryIds[index]), I2S(entryAmounts[index]))
      end
    end
  end
end

--- Applies the buffers to `heroes[heroIndex]`.
---@param heroIndex integer
function restoreHero(heroIndex)
  local unit = heroes[heroIndex]
  local statsOffset = heroIndex * STATS_PER_HERO
  if hasStat[statsOffset + HERO_LEVEL] == 1 and stats[statsOffset + HERO_LEVEL] < GetHeroLevel(unit) then
    UnitStripHeroLevel(unit, GetHeroLevel(unit) - stats[statsOffset + HERO_LEVEL])
  elseif hasStat[statsOffset + HERO_LEVEL] == 1 and stats[statsOffset + HERO_LEVEL] > GetHeroLevel(unit) then
    SetHeroLevel(unit, stats[statsOffset + HERO_LEVEL], false)
  end
  if hasStat[statsOffset + EXPERIENCE] == 1 then
    SetHeroXP(unit, stats[statsOffset + EXPERIENCE], false)
  end
  restoreAttributes(heroIndex)
  -- Abilities precede items, because an ability may provide the hero's inventory.
  local listOffset = getListOffset(heroIndex, ROLE_ABILITIES)
  for index = listOffset, listOffset + entryCounts[listOffset] - 1 do
    if entryIds[index] ~= 0 and entryAmounts[index] ~= 0 then
      -- An amount of -1 means that no level is stored, and becomes level 1.
      grantAbility(unit, entryIds[index], entryAmounts[index] + 2 * boolToInt(entryAmounts[index] < 0))
    end
  end
  if isBound(ITEM) then
    restoreInventory(unit, getListOffset(heroIndex, ROLE_ITEMS))
  end
  -- Set the attributes again: the map's triggers may have raised them in response to an ability or an item.
  restoreAttributes(heroIndex)
  verifyHero(heroIndex)
end

--- Fills the buffers from `value`, which was decoded from a code of `version`.
---@param value integer
---@param version integer
function fillBuffers(value, version)
  loadedHeroCount = 0
  hasStat[GOLD] = 0
  hasStat[LUMBER] = 0
  hasDefaultCharges = version < FIRST_VERSION_WITH_CHARGES
  copyValueToBuffers(getVersionField(NEWEST_VERSION, ROOT_TYPE), value, 0, 0)
end

--- Fills the buffers from `value`, and `heroes` with the player's existing heroes. Records NO_HERO or DEAD_HERO if
--- the value cannot be applied.
---@param playerId integer
---@param value integer
---@param version integer
function prepareLoad(playerId, value, version)
  fillBuffers(value, version)
  heroCount = 0
  if hasHeroBindings() then
    findHeroes(playerId)
  end
  if isBound(HERO_TYPE) then
    return
  end
  -- Without a bound hero type, the value applies to existing heroes, which must be present and alive.
  for heroIndex = 0, loadedHeroCount - 1 do
    if heroIndex >= heroCount then
      setError(NO_HERO, "")
    elseif GetWidgetLife(heroes[heroIndex]) < MIN_ALIVE_LIFE then
      -- A dead hero would drop the items that it is given.
      setError(DEAD_HERO, "")
    end
  end
end

--- Creates and restores the loaded heroes, and leaves them in `heroes`. Then removes the previous heroes, unless
--- KEEPS_HEROES is set or no hero could be created.
---@param playerId integer
function replaceHeroes(playerId)
  local x = GetStartLocationX(GetPlayerStartLocation(Player(playerId)))
  local y = GetStartLocationY(GetPlayerStartLocation(Player(playerId)))
  if APPEARS_AT_POINT then
    x = I2R(APPEAR_X)
    y = I2R(APPEAR_Y)
  elseif APPEARS_AT_HERO and heroCount > 0 then
    x = GetUnitX(heroes[0])
    y = GetUnitY(heroes[0])
  end
  local replacedCount = 0
  if loadedHeroCount > 0 and not KEEPS_HEROES then
    replacedCount = heroCount
  end
  for heroIndex = 0, replacedCount - 1 do
    replacedHeroes[heroIndex] = heroes[heroIndex]
  end
  heroCount = 0
  for heroIndex = 0, loadedHeroCount - 1 do
    if hasStat[heroIndex * STATS_PER_HERO + HERO_TYPE] == 1 then
      heroes[heroIndex] = CreateUnit(Player(playerId), stats[heroIndex * STATS_PER_HERO + HERO_TYPE], x, y, 270.0)
      if heroes[heroIndex] == nil then
        addNotice(INCOMPLETE, GetObjectName(stats[heroIndex * STATS_PER_HERO + HERO_TYPE]), "")
      else
        recordBaseType(heroes[heroIndex])
        restoreHero(heroIndex)
        heroes[heroCount] = heroes[heroIndex]
        heroCount = heroCount + 1
      end
    end
  end
  if noticeCount == 0 or heroCount > 0 then
    for heroIndex = 0, replacedCount - 1 do
      RemoveUnit(replacedHeroes[heroIndex])
    end
  end
end

--- Applies the buffers that `prepareLoad` has filled to the game.
---@param playerId integer
function applyLoad(playerId)
  if isBound(HERO_TYPE) then
    replaceHeroes(playerId)
    if heroCount == 0 and noticeCount > 0 then
      -- No hero could be created, so the previous ones remain, with their gold and lumber.
      return
    end
  else
    for heroIndex = 0, loadedHeroCount - 1 do
      restoreHero(heroIndex)
    end
  end
  for binding = GOLD, LUMBER do
    if hasStat[binding] == 1 then
      SetPlayerState(Player(playerId), getResourceState(binding), stats[binding])
      verifyStat(0, binding, GetPlayerState(Player(playerId), getResourceState(binding)))
    end
  end
end
