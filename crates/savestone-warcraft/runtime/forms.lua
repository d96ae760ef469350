-- Determines the base type of a Warcraft III hero that is morphed, as by Metamorphosis.
--
-- A morphed hero has the unit type of its alternate form, and the game has no function that returns the original one.
-- The schema's `morphs` table declares the base type of each form. For a form that is neither declared nor in the
-- "catalog", the list of the hero types that a code can contain, the hero's last type from the catalog is used. A type
-- is a "raw code", the game's integer id. `data` is the compiled schema.

-- The heroes whose base type has been recorded, and those types.
knownHeroes = newUnitArray()
knownBaseTypes = newIntegerArray()
knownHeroCount = 0

---@param unitType integer
---@return boolean
function isListedHeroType(unitType)
  local heroType = data[BOUND_TYPES + HERO_TYPE]
  return heroType > 0 and findIndex(data[heroType + ENTRY_CODES], data[heroType + MAX_NUMBER] + 1, unitType) >= 0
end

--- Returns the base type that the schema declares for `unitType`, or `unitType` itself.
---@param unitType integer
---@return integer
function getDeclaredBaseType(unitType)
  local index = findIndex(MORPH_FORMS + 1, data[MORPH_FORMS], unitType)
  if index < 0 then
    return unitType
  end
  return data[MORPH_BASE_TYPES + 1 + index]
end

--- Records the base type of `hero` if its current type determines one in the catalog.
---@param hero unit
function recordBaseType(hero)
  local baseType = getDeclaredBaseType(GetUnitTypeId(hero))
  local targetIndex = knownHeroCount
  if not isListedHeroType(baseType) then
    return
  end
  for index = 0, knownHeroCount - 1 do
    if knownHeroes[index] == hero then
      targetIndex = index
      break
    elseif GetUnitTypeId(knownHeroes[index]) == 0 then
      -- That unit has been removed, so its index can be reused.
      targetIndex = index
    end
  end
  knownHeroes[targetIndex] = hero
  knownBaseTypes[targetIndex] = baseType
  knownHeroCount = knownHeroCount + boolToInt(targetIndex == knownHeroCount)
end

--- Returns the type under which `hero` is saved.
---@param hero unit
---@return integer
function getBaseType(hero)
  recordBaseType(hero)
  for index = 0, knownHeroCount - 1 do
    if knownHeroes[index] == hero then
      return knownBaseTypes[index]
    end
  end
  return getDeclaredBaseType(GetUnitTypeId(hero))
end
