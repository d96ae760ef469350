-- Gives a Warcraft III hero the items of a loaded code, and reports those that it does not receive.
--
-- The game and the map's triggers react to each new item: it has its type's default charges, and may be merged into a
-- stack, consumed or dropped. So all items are added first, and the charges are set on whatever stacks result.
--
-- An "entry" is an index into the buffers of `heroes.lua`: `entryIds` has an item's "raw code" (type id), and
-- `entryAmounts` its charges, or -1 to keep the default. Entry `listOffset + n` belongs in inventory slot `n`.

--- Returns the raw code of the item in `slot`, or 0 if the slot is empty.
---@param hero unit
---@param slot integer
---@return integer
function getItemTypeInSlot(hero, slot)
  if UnitItemInSlot(hero, slot) == nil then
    return 0
  end
  return GetItemTypeId(UnitItemInSlot(hero, slot))
end

--- Returns `preferredSlot` if its item has `rawCode`, or else the first slot whose item has, or -1.
--- Raw code 0 finds an empty slot.
---@param hero unit
---@param rawCode integer
---@param preferredSlot integer
---@return integer
function findInventorySlot(hero, rawCode, preferredSlot)
  if getItemTypeInSlot(hero, preferredSlot) == rawCode then
    return preferredSlot
  end
  for slot = 0, INVENTORY_SIZE - 1 do
    if getItemTypeInSlot(hero, slot) == rawCode then
      return slot
    end
  end
  return -1
end

--- Returns the number of the hero's items of a type plus their charges. Both a new stack and a merge increase it.
---@param hero unit
---@param rawCode integer
---@return integer
function countItemsAndCharges(hero, rawCode)
  local total = 0
  for slot = 0, INVENTORY_SIZE - 1 do
    if getItemTypeInSlot(hero, slot) == rawCode then
      total = total + 1 + GetItemCharges(UnitItemInSlot(hero, slot))
    end
  end
  return total
end

--- Adds an item, in `preferredSlot` if that is empty. Returns whether the hero has received it.
---@param hero unit
---@param rawCode integer
---@param preferredSlot integer
---@return boolean
function addItem(hero, rawCode, preferredSlot)
  local previousTotal = countItemsAndCharges(hero, rawCode)
  local slot = findInventorySlot(hero, 0, preferredSlot)
  if slot >= 0 then
    UnitAddItemToSlotById(hero, rawCode, slot)
  end
  return countItemsAndCharges(hero, rawCode) > previousTotal
end

--- Sets the charges of the item in `slot` to the sum of those of the entries that have ended up in it.
---@param hero unit
---@param slot integer
---@param listOffset integer
function restoreCharges(hero, slot, listOffset)
  local rawCode = getItemTypeInSlot(hero, slot)
  local charges = -1
  for index = 0, entryCounts[listOffset] - 1 do
    local amount = entryAmounts[listOffset + index]
    if rawCode ~= 0 and entryIds[listOffset + index] == rawCode and amount >= 0
      and findInventorySlot(hero, rawCode, index) == slot then
      charges = charges + amount + boolToInt(charges < 0)
    end
  end
  if charges >= 0 and charges ~= GetItemCharges(UnitItemInSlot(hero, slot)) then
    SetItemCharges(UnitItemInSlot(hero, slot), charges)
    if GetItemCharges(UnitItemInSlot(hero, slot)) < charges then
      addNotice(REDUCED, GetObjectName(rawCode), I2S(charges))
    end
  end
end

--- Replaces the hero's items with the entries at `listOffset`. Adds an INCOMPLETE notice for each missing item.
---@param hero unit
---@param listOffset integer
function restoreInventory(hero, listOffset)
  for slot = 0, INVENTORY_SIZE - 1 do
    if UnitItemInSlot(hero, slot) ~= nil then
      RemoveItem(UnitItemInSlot(hero, slot))
    end
  end
  for index = 0, entryCounts[listOffset] - 1 do
    local rawCode = entryIds[listOffset + index]
    if rawCode ~= 0 and not addItem(hero, rawCode, index) then
      addNotice(INCOMPLETE, GetObjectName(rawCode), "")
      entryIds[listOffset + index] = 0
    end
  end
  for index = 0, entryCounts[listOffset] - 1 do
    local rawCode = entryIds[listOffset + index]
    -- A later item may have caused the removal of this one, as in a recipe.
    if rawCode ~= 0 and findInventorySlot(hero, rawCode, index) < 0 then
      addNotice(INCOMPLETE, GetObjectName(rawCode), "")
    end
  end
  for slot = 0, INVENTORY_SIZE - 1 do
    restoreCharges(hero, slot, listOffset)
  end
end
