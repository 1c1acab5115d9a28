require_relative "calls"

module Runner
  EXIT_HANDLERS = []
  Object.prepend(Module.new { private def at_exit(&handler) = handler.tap { EXIT_HANDLERS << handler } })

  # One case: its world, its requests, and the work that it leaves behind.
  class Run
    HORIZON_MS = 300_000
    DRAIN_SECONDS = 1
    LOOK_SECONDS = 0.0005

    class << self
      attr_accessor :current
    end

    attr_reader :id, :requests

    # The driver starts a process with the case's `env`, so there is none to set.
    def initialize(message)
      @message = message
      @id = message["id"]
      @requests = []
      @began = Clock.ms
      Clock.start(message["now_ms"])
      Randomness.start(message["seed"], message["draw"])
      Sockets.reset
      Run.current = self
    end

    def observe
      earlier = EXIT_HANDLERS.size
      calls = Calls.new(@message)
      seen = conduct { calls.observe } or return hung
      seen[:done_ms] = Clock.ms - @began
      finish(EXIT_HANDLERS.slice!(earlier..))
      spent = @message["last"] || !Clock.idle? || !Clock.next_due.nil?
      finish(EXIT_HANDLERS) if spent && EXIT_HANDLERS.any?
      { type: "observed", id:, requests:, spent:, **seen, drew: Randomness.drew? }
    end

    # Runs the block as the caller, and skips time whenever all threads wait. Nil if nothing could wake it.
    def conduct(&)
      @caller = Thread.new(&)
      until @caller.join(LOOK_SECONDS)
        next unless Clock.idle? && @caller.alive?
        return nil if Clock.next_due.nil? && Sockets.silent?

        Clock.skip if Clock.next_due
      end
      @caller.value
    end

    def finish(handlers)
      drain
      @sent = "exit"
      conduct { handlers.pop.call until handlers.empty? } unless handlers.empty?
      drain
    end

    # Notes that a request begins. Another thread's waits for the caller, so that "late" is no race.
    def start_request
      throw :request if Thread.current[:parity_quiet]
      Thread.pass until Thread.current == @caller || @caller.stop?
      Randomness.note_request
      note = { at_ms: Clock.ms - @began, sent: @sent || (@caller.alive? ? nil : "late") }.compact
      note.tap { @requests << note }
    end

    private

    def hung
      problem = { kind: "hang", message: "waits for ever on a reply that never comes" }
      { type: "observed", id:, requests:, problem:, done_ms: Clock.ms - @began, spent: true }
    end

    def drain
      horizon = Clock.ms + HORIZON_MS
      looks = DRAIN_SECONDS / LOOK_SECONDS
      while (looks -= 1).positive?
        next Channel::READER.join(LOOK_SECONDS) unless Clock.idle?
        break unless Clock.next_due&.<=(horizon)

        Clock.skip
      end
    end
  end
end
