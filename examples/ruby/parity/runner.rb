# A runner for SDKs built on Net::HTTP: `ruby runner.rb adapter.rb`. See docs/runner-protocol.md.
%w[date json net/http socket stringio time].each { |name| require name }
$stdout.sync = true

# Net::HTTP skips http_proxy for loopback hosts, and looks the host up to find out. This does neither.
Net::HTTP.prepend(Module.new do
  def proxy? = true
  def proxy_uri = URI(ENV.fetch("http_proxy"))
  def proxy_address = proxy_uri.host
  def proxy_port = proxy_uri.port
  private def transport_request(*) = Runner.waits.push(0) && super
end)
Object.prepend(Module.new { private def sleep(seconds) = Runner.slept(seconds) })
def Kernel.sleep(seconds) = Runner.slept(seconds)

module Runner
  SPECIAL = %w[$bytes $date $bigint $file $number $object].freeze
  Missing = Class.new(Exception)

  class << self
    # For each request so far, the time slept since.
    def waits = @waits ||= []
    def slept(seconds) = seconds.round.tap { waits[-1] += seconds * 1000.0 if waits.any? }

    def decode(value)
      return value.map { decode(_1) } if value.is_a?(Array)
      return value unless value.is_a?(Hash)

      case value.size == 1 && value.first
      in ["$bytes", text] then text.unpack1("m")
      in ["$date", text] then text.size == 10 ? Date.iso8601(text) : Time.iso8601(text)
      in ["$bigint", text] then Integer(text, 10)
      in ["$number", text] then { "NaN" => Float::NAN, "Infinity" => 1 / 0.0, "-Infinity" => -1 / 0.0 }[text] || Float(text)
      in ["$file", file] then StringIO.new(file["text"] || file["base64"].unpack1("m"))
      in ["$object", members] then members.transform_values { decode(_1) }
      else value.transform_values { decode(_1) }
      end
    end

    def encode(value)
      case value
      when nil, true, false, Integer then value
      when Float then value.finite? ? value : { "$number" => value.to_s }
      when Numeric then encode(value.to_f)
      when Symbol, URI::Generic then value.to_s
      when String then value.encoding == Encoding::BINARY || !value.valid_encoding? ? { "$bytes" => [value].pack("m0") } : value
      when Time, DateTime then { "$date" => value.iso8601(6) }
      when Date then { "$date" => value.iso8601 }
      when IO, StringIO then encode(value.read.b)
      when Hash, Struct
        members = value.to_h.to_h { |key, item| [key.to_s, encode(item)] }
        members.size == 1 && SPECIAL.include?(members.keys[0]) ? { "$object" => members } : members
      when Enumerable then value.to_a.map { encode(_1) }
      else encode(value.respond_to?(:to_h) ? value.to_h : fields(value))
      end
    end

    def fields(object)
      object.instance_variables.map { _1[1..] }.select { object.respond_to?(_1) }.to_h { [_1, object.public_send(_1)] }
    end

    def methods_of(object) = (object.public_methods - Object.instance_methods).map(&:to_s)

    def find(object, name)
      found = methods_of(object).find { _1.delete("_").casecmp?(name.delete("_")) }
      object.public_method(found || raise(Missing, "#{object.class} has no method #{name}"))
    end

    def invoke(client, message)
      args, input = decode(message["args"]), decode(message.fetch("input", {}))
      handler = Adapter::HANDLERS[message["call"]]
      return handler.call(client, input, *args) if handler

      *path, name = message["call"].split(".")
      find(path.reduce(client) { find(_1, _2).call }, name).call(*args, **input.transform_keys(&:to_sym))
    end

    def observe(message)
      seen, called, @waits = {}, [], []
      begin
        client = Adapter.client(decode(message["config"]))
        trace = TracePoint.new(:call) { called << _1.callee_id.to_s if client.equal?(_1.self) }
        value = trace.enable { invoke(client, message) }
        if value.is_a?(Enumerator) || message["drain"]
          items = seen[:result] = []
          value.each { items << encode(_1) }
        else
          seen[:result] = encode(value)
        end
      rescue Missing => error
        seen[:problem] = { kind: "missing", message: error.message }
      rescue StandardError => error
        types = error.class.ancestors.grep(Class).filter_map(&:name).map { _1.split("::").last }
        seen[:error] = { types: types, message: error.message.dup.force_encoding("UTF-8").scrub,
                         fields: encode(fields(error)), where: error.backtrace[0][/.*?:\d+/].to_s,
                         own: error.class.to_s[/\w+/] == client.class.to_s[/\w+/],
                         refused: error.is_a?(ArgumentError) && waits.empty? && error.message.match?(/keyword|number of arg/) }
      end
      if message["surface"]
        methods = client ? methods_of(client) : []
        seen[:surface] = { client: client&.class&.name, methods: methods, calls: (called & methods).map { { path: _1 } } }.compact
      end
      seen.merge(type: "observed", id: message["id"], waits_ms: waits[...-1])
    end
  end
end

channel = TCPSocket.new("127.0.0.1", ENV.fetch("PARITY_CHANNEL_PORT")).set_encoding("UTF-8")
say = ->(message) { channel.write("#{JSON.generate(message, max_nesting: 512)}\n") }
say.({ type: "hello", protocol: 1, token: ENV.fetch("PARITY_TOKEN") })
begin
  require File.expand_path(ARGV.fetch(0))
  Adapter::HANDLERS ||= {}
rescue ScriptError, StandardError => error
  say.({ type: "failed", message: error.full_message(highlight: false) })
  exit
end
say.({ type: "ready", handlers: Adapter::HANDLERS.keys })
channel.each_line { say.(Runner.observe(JSON.parse(_1, max_nesting: 512))) }
