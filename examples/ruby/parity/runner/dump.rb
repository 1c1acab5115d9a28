require "net/http"
require "ostruct"
require "set"

module Runner
  # The case cannot be carried out. It is no StandardError, so that no SDK rescues it.
  class Problem < Exception
    attr_reader :report

    def initialize(kind, message, **details)
      super(message)
      @report = { kind:, message:, **details }
    end
  end

  # Writes a value down as it is. What in it is data is for the harness to say.
  class Dump
    WORDS = %w[$bytes $date $bigint $file $number $object $skipped $response $awaitable $instance].freeze
    ITEMS = 100_000
    NESTING = 128

    # With `iterate: false` nothing is iterated or read, as for an error's fields.
    def initialize(client, iterate: true)
      @client = client
      @iterate = iterate
      @above = []
    end

    def of(value)
      case value
      when nil, true, false, Integer then value
      when Float then value.finite? ? value : { "$number" => value.to_s }
      when Numeric then of(value.to_f)
      when Symbol, URI::Generic then value.to_s
      when String then value.encoding == Encoding::BINARY || !value.valid_encoding? ? bytes(value) : value
      when Time, DateTime then { "$date" => value.iso8601(6) }
      when Date then { "$date" => value.iso8601 }
      when Proc, Method, Module then skipped("function")
      else nested(value)
      end
    end

    # Adds to `items` one by one, so that those before an error are kept.
    def collect(source, items, method = :each)
      source.public_send(method) do |*item|
        raise Problem.new("limit", "the stream has more than the limit of #{ITEMS} items") if items.size >= ITEMS

        items << of(item.size > 1 ? item : item.first)
      end
    end

    # The instance variables that have a public reader.
    def attributes(object)
      return members(object.each_pair) if object.is_a?(Struct)

      members(variables(object).select { object.respond_to?(_1) }.map { [_1, object.instance_variable_get("@#{_1}")] })
    end

    private

    def skipped(kind) = { "$skipped" => kind }
    def bytes(text) = { "$bytes" => [text].pack("m0") }
    def members(pairs) = pairs.to_h { |key, item| [key.to_s, of(item)] }
    def variables(object) = object.instance_variables.map { _1[1..] }

    def nested(value)
      return skipped("client") if @above.any? && value.equal?(@client)
      return skipped("cycle") if @above.any? { _1.equal?(value) }
      raise Problem.new("limit", "the result is nested deeper than the limit of #{NESTING}") if @above.size >= NESTING

      @above.push(value)
      holder(value).tap { @above.pop }
    end

    def holder(value)
      case value
      when Array then value.map { of(_1) }
      when Set then value.sort_by(&:to_s).map { of(_1) }
      when Hash then members(value).then { _1.size == 1 && WORDS.include?(_1.keys[0]) ? { "$object" => _1 } : _1 }
      when File, StringIO then @iterate ? bytes(value.read) : skipped("machinery")
      when Net::HTTPResponse then { "$response" => { status: value.code.to_i, body: body(value) }.compact }
      when OpenStruct then instance(value, entries: members(value.each_pair))
      when Enumerator then instance(value, **items(value, page: false))
      when Exception then skipped("machinery")
      else Errors.standard?(value.class) && !value.is_a?(Struct) ? skipped("machinery") : object(value)
      end
    end

    def body(response)
      text = response.instance_variable_get(:@body)
      bytes(text) if @iterate && text.is_a?(String)
    end

    def instance(value, **parts) = { "$instance" => { class: value.class.name.to_s.split("::").last.to_s, **parts } }

    def object(value)
      shown = attributes(value)
      return instance(value, attributes: shown) if value.is_a?(Struct)
      return instance(value, attributes: shown, entries: members(value.keys.map { [_1, value[_1]] })) if keyed?(value)

      export = %i[to_hash to_h].find { value.respond_to?(_1) && value.method(_1).owner != Enumerable }
      parts = export ? { exported: of(value.public_send(export)) } : { private: hidden(value) }
      page = shown.values.any?(Array)
      parts.merge!(items(value, page:)) if value.respond_to?(:each) && !export
      instance(value, attributes: attributes(value), **parts)
    end

    def keyed?(value) = value.respond_to?(:keys) && value.respond_to?(:[])

    def hidden(value)
      names = variables(value).reject { value.respond_to?(_1) }
      names.to_h { ["_#{_1}", Dump.new(@client, iterate: false).under(@above).of(value.instance_variable_get("@#{_1}"))] }
    end

    # A page must not fetch the next one.
    def items(value, page:)
      return {} unless @iterate

      found = []
      page && Run.current.requests.any? ? Sockets.without_requests(nil) { collect(value, found) } : collect(value, found)
      { items: found, stream: true }
    end

    protected

    def under(above) = tap { @above = above.dup }
  end
end
