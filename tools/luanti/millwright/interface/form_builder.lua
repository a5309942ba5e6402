-- Builds a formspec from top to bottom. Every text is escaped here.

local import = ...
local text = import("interface/text")

---@class FormBuilder
---@field y number The top of the next row.
---@field actions table<string, function> By field name: what its button does.
---@field private elements string[]
local FormBuilder = { MARGIN = 0.4, WIDTH = 9.75 }
FormBuilder.__index = FormBuilder

local LINE_HEIGHT, MAX_LINE_LENGTH = 0.42, 56

---@return FormBuilder
function FormBuilder.create()
  return setmetatable({ y = FormBuilder.MARGIN, actions = {}, elements = {} }, FormBuilder)
end

---Adds one element. Strings among the arguments are escaped.
---@param format string
---@param ... string|number
function FormBuilder:add(format, ...)
  local arguments = { ... }
  for index, argument in ipairs(arguments) do
    arguments[index] = type(argument) == "string" and minetest.formspec_escape(argument) or argument
  end
  table.insert(self.elements, format:format(unpack(arguments)))
end

---@param line string?
---@param color string?
function FormBuilder:add_line(line, color)
  for _, part in ipairs(text.wrap_line(line or "", MAX_LINE_LENGTH)) do
    self:add("label[%g,%g;%s]", self.MARGIN, self.y + LINE_HEIGHT / 2, color and minetest.colorize(color, part) or part)
    self.y = self.y + LINE_HEIGHT
  end
end

---Adds a button on the current row. `key` must not depend on the layout, which may change before the click arrives.
---@param x number From the left margin.
---@param width number
---@param key string
---@param label string
---@param action fun(player: ObjectRef, fields: table<string, string>)
function FormBuilder:add_button(x, width, key, label, action)
  local field = "action_" .. minetest.sha1(key):sub(1, 12)
  self.actions[field] = action
  self:add("button[%g,%g;%g,0.6;%s;%s]", self.MARGIN + x, self.y, width, field, label)
end

---@param x number From the left margin.
---@param y number
---@param width number
---@param fraction number
---@param color string
function FormBuilder:add_bar(x, y, width, fraction, color)
  self:add("box[%g,%g;%g,0.3;#0d1117ff]", self.MARGIN + x, y, width)
  if fraction > 0 then
    self:add("box[%g,%g;%.3f,0.3;%sff]", self.MARGIN + x, y, width * math.min(1, fraction), color)
  end
end

function FormBuilder:add_separator()
  self:add("box[%g,%g;%g,0.02;#ffffff30]", self.MARGIN, self.y + 0.12, self.WIDTH)
  self.y = self.y + 0.27
end

---@return string
function FormBuilder:finish()
  local width, height = self.WIDTH + 2 * self.MARGIN, self.y + self.MARGIN
  return ("formspec_version[4]size[%g,%g]no_prepend[]bgcolor[#00000000;false]"):format(width, height)
    .. ("box[0,0;%g,%g;#1c222bf5]box[0,0;%g,0.08;#ffb703ff]"):format(width, height, width)
    .. "listcolors[#343c48;#4f5b6c;#0d1117;#1c222b;#ffffff]style_type[button;bgcolor=#5b6b82]"
    .. table.concat(self.elements)
end

return FormBuilder
