require "io/wait"
require "openssl"
require "socket"

module Runner
  # Sends every connection to the harness's server, whatever its host, and trusts that server.
  module Sockets
    LOOPBACK = "127.0.0.1".freeze
    REDIRECT_PORT = Integer(ENV.fetch("PARITY_REDIRECT_PORT"))
    PROXY_PORT = Integer(ENV.fetch("PARITY_PROXY_PORT"))
    CA_FILE = ENV.fetch("PARITY_CA_FILE")
    @open = {}

    class << self
      def reset = @open.clear

      def silence(port, ms) = @open[port]&.silence_ms = ms || Float::INFINITY

      def silent? = @open.values.any? { !_1.closed? && _1.silence_ms }

      # The block connects to the port that it is given.
      def redirect(host, port)
        note = Run.current.start_request
        # A library that reads the proxy variables comes here by itself, and needs no announcement.
        return yield(PROXY_PORT) if host == LOOPBACK && port.to_i == PROXY_PORT

        socket = yield(REDIRECT_PORT).extend(Redirected)
        socket.note = note.merge!(port: socket.local_address.ip_port)
        @open[note[:port]] = socket
        Channel.say(type: "connection", id: Run.current.id, host: host.to_s, to_port: port.to_i, **note.slice(:port, :at_ms))
        socket
      end

      # The block's value, or `otherwise` if it starts a request, which is then not sent.
      def without_requests(otherwise)
        outer, Thread.current[:parity_quiet] = Thread.current[:parity_quiet], true
        catch(:request) { return yield }
        otherwise
      ensure
        Thread.current[:parity_quiet] = outer
      end
    end

    # A time-out passes only while the server says that it is silent, and then costs no real time.
    module Redirected
      attr_accessor :note, :silence_ms

      def wait_readable(seconds = nil)
        return super if seconds&.zero?

        deadline = Clock.ms + (seconds ? (seconds * 1000).round : Float::INFINITY)
        until super(0.001)
          next if silence_ms.nil? || super(0)

          skip_silence([silence_ms, deadline - Clock.ms].min)
          return nil if silence_ms && Clock.ms >= deadline
        end
        self
      end

      private

      def skip_silence(ms)
        began = Clock.ms
        Clock.sleep(ms)
      ensure
        note[:held_ms] = note.fetch(:held_ms, 0) + Clock.ms - began
        self.silence_ms -= Clock.ms - began
        if silence_ms < 1
          self.silence_ms = nil
          Channel.say(type: "elapsed", port: note[:port])
        end
      end
    end

    module Tcp
      def initialize(host, port, *, **)
        Sockets.redirect(host, port) { |ours| tap { super(LOOPBACK, ours) } }
      end
    end

    module SocketTcp
      def tcp(host, port, *, **)
        socket = Sockets.redirect(host, port) { |ours| super(LOOPBACK, ours, &nil) }
        block_given? ? yield(socket) : socket
      ensure
        socket&.close if block_given?
      end
    end

    module Tls
      def initialize(io, context = OpenSSL::SSL::SSLContext.new)
        context.cert_store ||= OpenSSL::X509::Store.new unless context.frozen?
        super(io, context)
        note_verified(context.verify_hostname)
      end

      def post_connection_check(host) = super.tap { note_verified(true) }

      private

      def note_verified(checks_host)
        checks_chain = context.verify_mode.to_i != OpenSSL::SSL::VERIFY_NONE
        to_io.note[:verified] = checks_chain && !!checks_host if to_io.is_a?(Redirected)
      end
    end

    TCPSocket.prepend(Tcp)
    Socket.singleton_class.prepend(SocketTcp)
    # Nothing is looked up. Net::HTTP then takes each host for loopback, and leaves the proxy variables alone.
    IPSocket.singleton_class.prepend(Module.new { def getaddress(_) = LOOPBACK })
    OpenSSL::SSL::SSLSocket.prepend(Tls)
    OpenSSL::X509::Store.prepend(Module.new { def initialize(*) = super.tap { add_file(CA_FILE) } })
  end
end
