//! Runs a map's script in the real Lua 5.3 interpreter, built with 32-bit numbers, through its C API.
//!
//! Each simulated native is a Lua global. A handle is light userdata, and a function that is passed to a
//! native is a registry reference. A Lua error, or a panic in a native, becomes a panic in the caller.
//!
//! This is part of a Warcraft III simulator for tests, in which each `Client` (a player's computer) has one
//! engine. A *native* is a built-in function of the game, and a *handle* is the id of a game object. *Editor
//! variables* are the map's globals with the prefix `udg_`. A *desync* is a difference between the clients'
//! game states. The game calls `InitBlizzard` when a map starts.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::client::{Client, ScriptEngine};
use crate::map::Map;
use crate::natives::{CONSTANTS, list_natives};
use crate::value::Value;

type LuaState = *mut c_void;
type CFunction = unsafe extern "C" fn(LuaState) -> c_int;

// These constants are from `lua.h`.
const REGISTRY_INDEX: c_int = -1_001_000;
const FIRST_UPVALUE_INDEX: c_int = REGISTRY_INDEX - 1;
const LUA_OK: c_int = 0;
const LUA_TBOOLEAN: c_int = 1;
const LUA_TLIGHTUSERDATA: c_int = 2;
const LUA_TNUMBER: c_int = 3;
const LUA_TSTRING: c_int = 4;
const LUA_TFUNCTION: c_int = 6;

unsafe extern "C" {
    fn luaL_newstate() -> LuaState;
    fn luaL_openlibs(state: LuaState);
    fn lua_close(state: LuaState);
    fn luaL_loadbufferx(
        state: LuaState,
        code: *const c_char,
        length: usize,
        name: *const c_char,
        mode: *const c_char,
    ) -> c_int;
    fn lua_pcallk(
        state: LuaState,
        argument_count: c_int,
        result_count: c_int,
        handler: c_int,
        context: isize,
        continuation: *const c_void,
    ) -> c_int;
    fn lua_gettop(state: LuaState) -> c_int;
    fn lua_settop(state: LuaState, index: c_int);
    fn lua_type(state: LuaState, index: c_int) -> c_int;
    fn lua_isinteger(state: LuaState, index: c_int) -> c_int;
    fn lua_toboolean(state: LuaState, index: c_int) -> c_int;
    fn lua_tointegerx(state: LuaState, index: c_int, is_number: *mut c_int) -> i32;
    fn lua_tonumberx(state: LuaState, index: c_int, is_number: *mut c_int) -> f32;
    fn lua_tolstring(state: LuaState, index: c_int, length: *mut usize) -> *const u8;
    fn lua_touserdata(state: LuaState, index: c_int) -> *mut c_void;
    fn lua_pushnil(state: LuaState);
    fn lua_pushinteger(state: LuaState, number: i32);
    fn lua_pushnumber(state: LuaState, number: f32);
    fn lua_pushboolean(state: LuaState, flag: c_int);
    fn lua_pushlstring(state: LuaState, text: *const u8, length: usize) -> *const u8;
    fn lua_pushlightuserdata(state: LuaState, pointer: *mut c_void);
    fn lua_pushvalue(state: LuaState, index: c_int);
    fn lua_pushcclosure(state: LuaState, function: CFunction, upvalue_count: c_int);
    fn lua_getglobal(state: LuaState, name: *const c_char) -> c_int;
    fn lua_setglobal(state: LuaState, name: *const c_char);
    fn lua_rawgeti(state: LuaState, table: c_int, key: i32) -> c_int;
    fn luaL_ref(state: LuaState, table: c_int) -> c_int;
}

/// Runs before the map's script. It removes the libraries that the game omits and the functions that cause
/// desyncs, and defines the helpers that access editor variables.
const PRELUDE: &str = "
assert(math.maxinteger == 2147483647 and 16777216.0 + 1.0 == 16777216.0, 'this Lua is not 32-bit')
io, debug, package, require, os, pairs, next, math.random = nil
function InitBlizzard() end
function simulatorGetGlobal(name, index) if index then return _G[name][index] end return _G[name] end
function simulatorSetGlobal(name, index, value) if index then _G[name][index] = value else _G[name] = value end end
function simulatorDeclareGlobal(name, isArray, default)
  if isArray then _G[name] = setmetatable({}, { __index = function() return default end }) else _G[name] = default end
end";

thread_local! {
    /// The client whose Lua code is running on this thread.
    static CURRENT_CLIENT: Cell<*mut Client> = const { Cell::new(std::ptr::null_mut()) };
    /// The first panic of a native. It must not unwind through C, so it is resumed after Lua returns.
    static PENDING_PANIC: Cell<Option<Box<dyn std::any::Any + Send>>> = const { Cell::new(None) };
}

/// # Safety
/// `state` must be open, and its stack must have a free slot.
unsafe fn push_value(state: LuaState, value: &Value) {
    // SAFETY: the caller guarantees the preconditions. `lua_pushlstring` copies the bytes.
    unsafe {
        match value {
            Value::Null => lua_pushnil(state),
            Value::Integer(integer) => lua_pushinteger(state, *integer),
            Value::Real(real) => lua_pushnumber(state, *real),
            Value::Boolean(boolean) => lua_pushboolean(state, (*boolean).into()),
            Value::Text(text) => _ = lua_pushlstring(state, text.as_ptr(), text.len()),
            Value::Handle(handle) => lua_pushlightuserdata(state, std::ptr::without_provenance_mut(*handle)),
            Value::Function(reference) => _ = lua_rawgeti(state, REGISTRY_INDEX, *reference as i32),
        }
    }
}

/// Converts the value at `index` without popping it. A table converts to `Value::Null`.
///
/// # Safety
/// `state` must be open, and `index` must be a valid stack index or pseudo-index.
unsafe fn read_value(state: LuaState, index: c_int) -> Value {
    // SAFETY: the caller guarantees the preconditions. Each value is read as the type that `lua_type`
    // reports.
    unsafe {
        match lua_type(state, index) {
            LUA_TBOOLEAN => Value::Boolean(lua_toboolean(state, index) != 0),
            LUA_TLIGHTUSERDATA => Value::Handle(lua_touserdata(state, index).addr()),
            LUA_TNUMBER if lua_isinteger(state, index) != 0 => {
                Value::Integer(lua_tointegerx(state, index, std::ptr::null_mut()))
            }
            LUA_TNUMBER => Value::Real(lua_tonumberx(state, index, std::ptr::null_mut())),
            LUA_TSTRING => {
                let mut length = 0;
                let bytes = lua_tolstring(state, index, &raw mut length);
                Value::Text(std::slice::from_raw_parts(bytes, length).into())
            }
            LUA_TFUNCTION => {
                lua_pushvalue(state, index);
                Value::Function(luaL_ref(state, REGISTRY_INDEX) as usize)
            }
            _ => Value::Null,
        }
    }
}

/// The C function behind every native. Its upvalue is the native's index in `list_natives`.
unsafe extern "C" fn call_native(state: LuaState) -> c_int {
    // SAFETY: Lua calls this with the arguments on the stack, and only during `LuaEngine::call_stack_top`,
    // which sets `CURRENT_CLIENT` to an exclusive borrow.
    unsafe {
        let arguments: Vec<Value> = (1..=lua_gettop(state)).map(|index| read_value(state, index)).collect();
        let native_index = read_value(state, FIRST_UPVALUE_INDEX).as_integer() as usize;
        let (_, native) = list_natives().nth(native_index).expect("`LuaEngine::new` has set the index");
        match catch_unwind(AssertUnwindSafe(|| native(&mut *CURRENT_CLIENT.get(), &arguments))) {
            Ok(result) => push_value(state, &result),
            Err(panic) => {
                let first_panic = PENDING_PANIC.take().unwrap_or(panic);
                PENDING_PANIC.set(Some(first_panic));
                lua_pushnil(state);
            }
        }
    }
    1
}

fn to_c_string(name: &str) -> CString {
    CString::new(name).expect("the name of a global contains no NUL byte")
}

pub(crate) struct LuaEngine {
    state: LuaState,
}

impl LuaEngine {
    pub fn new() -> Self {
        // SAFETY: the state is new, and `lua_setglobal` pops each closure immediately after it is pushed.
        unsafe {
            let state = luaL_newstate();
            luaL_openlibs(state);
            for (native_index, (name, _)) in (0..).zip(list_natives()) {
                let name = to_c_string(name);
                lua_pushinteger(state, native_index);
                lua_pushcclosure(state, call_native, 1);
                lua_setglobal(state, name.as_ptr());
            }
            Self { state }
        }
    }

    /// Pops the function at the top of the stack, calls it, and returns its first result.
    fn call_stack_top(&self, client: &mut Client, arguments: &[Value]) -> Value {
        let previous_client = CURRENT_CLIENT.replace(client);
        // SAFETY: the state is open, and a Lua stack frame has at least 20 free slots. `client` is accessed
        // only through `CURRENT_CLIENT` until `lua_pcallk` returns.
        let (status, result) = unsafe {
            for argument in arguments {
                push_value(self.state, argument);
            }
            let status = lua_pcallk(self.state, arguments.len() as c_int, 1, 0, 0, std::ptr::null());
            let result = read_value(self.state, -1);
            lua_settop(self.state, -2);
            (status, result)
        };
        CURRENT_CLIENT.set(previous_client);
        if let Some(panic) = PENDING_PANIC.take() {
            std::panic::resume_unwind(panic);
        }
        assert!(status == LUA_OK, "{}", String::from_utf8_lossy(result.as_bytes()));
        result
    }

    fn call_global(&self, client: &mut Client, name: &str, arguments: &[Value]) -> Value {
        let name = to_c_string(name);
        // SAFETY: the state is open, and `name` is NUL-terminated.
        unsafe { lua_getglobal(self.state, name.as_ptr()) };
        self.call_stack_top(client, arguments)
    }
}

impl ScriptEngine for LuaEngine {
    fn initialize_map(&self, client: &mut Client, map: &Map) {
        self.run_lua(client, PRELUDE);
        for (name, handle) in CONSTANTS {
            self.set_global(client, name, None, Value::Handle(handle));
        }
        for variable in &map.variables {
            let name = format!("udg_{}", variable.name);
            let default_value = match variable.jass_type {
                "string" => "".into(),
                jass_type => Value::get_default(jass_type),
            };
            let arguments = [name.as_str().into(), Value::Boolean(variable.is_array), default_value];
            self.call_global(client, "simulatorDeclareGlobal", &arguments);
        }
        client.is_loading_lua = true;
        self.run_lua(client, &map.script);
        client.is_loading_lua = false;
        self.call_global(client, "InitBlizzard", &[]);
    }

    fn run_function(&self, client: &mut Client, function: usize) {
        // SAFETY: the state is open, and `function` is a registry reference that `read_value` created.
        unsafe { push_value(self.state, &Value::Function(function)) };
        self.call_stack_top(client, &[]);
    }

    fn get_global(&self, client: &mut Client, name: &str, index: Option<i32>) -> Value {
        let index = index.map_or(Value::Null, Value::Integer);
        self.call_global(client, "simulatorGetGlobal", &[name.into(), index])
    }

    fn set_global(&self, client: &mut Client, name: &str, index: Option<i32>, value: Value) {
        let index = index.map_or(Value::Null, Value::Integer);
        self.call_global(client, "simulatorSetGlobal", &[name.into(), index, value]);
    }

    fn run_lua(&self, client: &mut Client, source: &str) -> Value {
        // SAFETY: the state is open. `luaL_loadbufferx` pushes either a function or an error message.
        unsafe {
            let status = luaL_loadbufferx(
                self.state,
                source.as_ptr().cast(),
                source.len(),
                c"=map".as_ptr(),
                c"t".as_ptr(),
            );
            assert!(status == LUA_OK, "{}", read_value(self.state, -1).as_str());
        }
        self.call_stack_top(client, &[])
    }
}

impl Drop for LuaEngine {
    fn drop(&mut self) {
        // SAFETY: `self` owns the state, which is not used again.
        unsafe { lua_close(self.state) }
    }
}
