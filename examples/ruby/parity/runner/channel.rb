require "json"
require "socket"

module Runner
  # The connection to the harness. A thread of its own reads it, because "silent" comes during a case.
  module Channel
    NESTING = 1024
    @socket = TCPSocket.new("127.0.0.1", ENV.fetch("PARITY_CHANNEL_PORT")).set_encoding("UTF-8")
    @socket.setsockopt(:TCP, :NODELAY, true)
    @inbox = Queue.new

    READER = Thread.new do
      @socket.each_line do |line|
        message = JSON.parse(line, max_nesting: NESTING)
        message["type"] == "silent" ? Sockets.silence(message["port"], message["ms"]) : @inbox << message
      end
    ensure
      exit!
    end

    def self.say(message) = @socket.write("#{JSON.generate(message, max_nesting: NESTING)}\n")

    def self.each_message = loop { yield @inbox.pop }
  end
end
