require "stringio"
require "time"

module Runner
  # The harness's values, as a Ruby caller would pass them.
  module Values
    NUMBERS = { "NaN" => Float::NAN, "Infinity" => Float::INFINITY, "-Infinity" => -Float::INFINITY }.freeze

    class << self
      def decode(value)
        return value.map { decode(_1) } if value.is_a?(Array)
        return value.dup unless value.is_a?(Hash)

        case value.size == 1 && value.first
        in ["$bytes", text] then text.unpack1("m")
        in ["$date", text] then text.size == 10 ? Date.iso8601(text) : Time.iso8601(text)
        in ["$bigint", text] then Integer(text, 10)
        in ["$number", text] then NUMBERS[text] || Float(text)
        in ["$file", file] then StringIO.new(file["text"]&.dup || file["base64"].unpack1("m"))
        in ["$object", members] then members.transform_values { decode(_1) }
        else value.transform_values { decode(_1) }
        end
      end

      # Whether an argument is still like a fresh copy. Reading a file is no change.
      def same?(used, fresh)
        case fresh
        when Array then used.is_a?(Array) && used.size == fresh.size && used.zip(fresh).all? { same?(_1, _2) }
        when Hash then used.is_a?(Hash) && used.size == fresh.size && fresh.all? { used.key?(_1) && same?(used[_1], _2) }
        when StringIO then used.is_a?(StringIO)
        else used.equal?(fresh) || used == fresh
        end
      end
    end
  end
end
