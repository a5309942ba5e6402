-- A non-blocking, line-based Unix socket, through LuaJIT's FFI. This is the only code that needs the mod's trust.

local socket = {}

-- The values of Linux on x86 and ARM.
local AF_UNIX, SOCK_STREAM, O_NONBLOCK, O_CLOEXEC, O_PATH = 1, 1, 0x800, 0x80000, 0x200000
local MSG_NOSIGNAL, POLLIN, POLLOUT, EINTR, EAGAIN = 0x4000, 1, 4, 4, 11
local BUFFER_SIZE = 65536

local ffi, buffer, poll_entry
local unavailable_reason = "the mod is not listed in secure.trusted_mods"

---@param library table|string The module `ffi`, or the error from loading it.
function socket.initialize(library)
  if type(library) ~= "table" then
    unavailable_reason = "this Luanti was built without LuaJIT"
    return
  end
  ffi = library
  -- All mods share one C namespace, so each declaration has a prefix.
  ffi.cdef([[
    struct millwright_address { unsigned short family; char path[108]; };
    struct millwright_poll_entry { int descriptor; short events; short returned_events; };
    int millwright_open(const char*, int, ...) asm("open");
    int millwright_close(int) asm("close");
    int millwright_socket(int, int, int) asm("socket");
    int millwright_connect(int, const struct millwright_address*, unsigned) asm("connect");
    int millwright_poll(struct millwright_poll_entry*, unsigned long, int) asm("poll");
    long millwright_send(int, const char*, size_t, int) asm("send");
    long millwright_recv(int, char*, size_t, int) asm("recv");
    const char* millwright_strerror(int) asm("strerror");
  ]])
  buffer = ffi.new("char[?]", BUFFER_SIZE)
  poll_entry = ffi.new("struct millwright_poll_entry")
end

---@return number seconds On a monotonic clock.
function socket.get_time()
  return minetest.get_us_time() / 1e6
end

---@return string
local function describe_errno()
  local code = ffi.errno()
  return ffi.string(ffi.C.millwright_strerror(code))
end

---@return boolean
local function is_transient_errno()
  return ffi.errno() == EAGAIN or ffi.errno() == EINTR
end

---@class Connection
---@field failure string? Why it is closed, or nil while it is open.
---@field private descriptor integer
---@field private output string Bytes that the kernel has not accepted yet.
---@field private input string The last chunk that was received.
---@field private input_offset integer
---@field private partial_line string[] The start of the next line, from earlier chunks.
local Connection = {}
Connection.__index = Connection

---@param path string
---@return Connection? connection
---@return string? failure
function socket.connect(path)
  if not ffi then
    return nil, unavailable_reason
  end
  -- An address holds only 107 bytes, so it names the file through /proc.
  local file = ffi.C.millwright_open(path, O_PATH + O_CLOEXEC)
  if file < 0 then
    return nil, describe_errno()
  end
  local address = ffi.new("struct millwright_address", AF_UNIX, "/proc/self/fd/" .. file)
  local descriptor = ffi.C.millwright_socket(AF_UNIX, SOCK_STREAM + O_NONBLOCK + O_CLOEXEC, 0)
  local connection = { descriptor = descriptor, output = "", input = "", input_offset = 1, partial_line = {} }
  setmetatable(connection, Connection)
  if descriptor < 0 or ffi.C.millwright_connect(descriptor, address, ffi.sizeof(address)) ~= 0 then
    connection:close(describe_errno())
  end
  ffi.C.millwright_close(file)
  return not connection.failure and connection or nil, connection.failure
end

---@param failure string
function Connection:close(failure)
  if not self.failure then
    self.failure = failure
    ffi.C.millwright_close(self.descriptor)
  end
end

---@private
function Connection:flush_output()
  if self.output == "" or self.failure then
    return
  end
  local byte_count = tonumber(ffi.C.millwright_send(self.descriptor, self.output, #self.output, MSG_NOSIGNAL))
  if byte_count >= 0 then
    self.output = self.output:sub(byte_count + 1)
  elseif not is_transient_errno() then
    self:close(describe_errno())
  end
end

---Queues `line`. The next read_line sends it.
---@param line string
function Connection:write_line(line)
  self.output = self.output .. line .. "\n"
end

---Returns whether a chunk was received before `deadline`.
---@private
---@param deadline number
---@return boolean
function Connection:receive_chunk(deadline)
  while not self.failure do
    self:flush_output()
    local byte_count = self.failure and 0 or tonumber(ffi.C.millwright_recv(self.descriptor, buffer, BUFFER_SIZE, 0))
    if byte_count > 0 then
      self.input, self.input_offset = ffi.string(buffer, byte_count), 1
      return true
    elseif byte_count == 0 or not is_transient_errno() then
      self:close(byte_count == 0 and "the server closed the connection" or describe_errno())
    elseif socket.get_time() >= deadline then
      break
    else
      poll_entry.descriptor = self.descriptor
      poll_entry.events = self.output == "" and POLLIN or POLLIN + POLLOUT
      ffi.C.millwright_poll(poll_entry, 1, math.max(0, math.ceil((deadline - socket.get_time()) * 1000)))
    end
  end
  return false
end

---Returns the next line, or nil if none is complete at `deadline` or the connection is closed.
---@param deadline number A time of socket.get_time. 0 never waits.
---@return string?
function Connection:read_line(deadline)
  repeat
    local line_end = self.input:find("\n", self.input_offset, true)
    if self.input_offset <= #self.input then
      table.insert(self.partial_line, self.input:sub(self.input_offset, (line_end or 0) - 1))
      self.input_offset = (line_end or #self.input) + 1
    end
    if line_end then
      local line = table.concat(self.partial_line)
      self.partial_line = {}
      return line
    end
  until not self:receive_chunk(deadline)
  return nil
end

return socket
