require "date"

module Runner
  # Virtual time. It stands still until every thread waits, and then skips to the first that is due.
  module Clock
    READINGS_OF_A_SPIN = 100_000
    @ms = 0
    @timers = {}

    class << self
      # The monotonic clock.
      attr_reader :ms

      def start(now_ms)
        @offset_ms = now_ms - @ms
        @readings = 0
      end

      def wall_ms = @offset_ms + @ms

      # What the SDK reads. A loop that only watches the clock must still end.
      def read(wall:)
        @ms += 1 if (@readings += 1) > READINGS_OF_A_SPIN
        wall ? wall_ms : @ms
      end

      # The block waits with no time-out, and is woken when `ms` have been skipped.
      def wait(ms)
        @timers[Thread.current] = @ms + ms.round if ms.finite?
        yield
      ensure
        @timers.delete(Thread.current)
      end

      def sleep(ms) = wait(ms) { Thread.stop }

      def threads = Thread.list - [Thread.main, Channel::READER]

      # Only its text tells a thread that waits for another from one that waits for input.
      def idle? = threads.all? { _1.inspect.end_with?("sleep_forever>") }

      def next_due = @timers.values.min

      def skip
        thread, due = @timers.min_by { |_, each| each }
        @ms = [@ms, due].max
        @timers.delete(thread)
        thread.wakeup
      end
    end

    module Sleep
      def sleep(seconds = nil)
        began = Clock.ms
        Clock.sleep((seconds || Float::INFINITY) * 1000)
        ((Clock.ms - began) / 1000.0).round
      end
    end

    # A condition variable waits through this.
    module MutexSleep
      def sleep(seconds = nil) = seconds ? Clock.wait(seconds * 1000) { super(nil) } : super
    end

    module Now
      def now(**zone) = at(Rational(Clock.read(wall: true), 1000), **zone)
      def new(*parts, **zone) = parts.empty? ? now(**zone) : super
    end

    module Reading
      UNITS = { float_second: 1000.0, float_millisecond: 1.0, float_microsecond: 0.001,
                second: 1000, millisecond: 1, microsecond: 1/1000r, nanosecond: 1/1_000_000r }.freeze

      def clock_gettime(clock, unit = :float_second)
        count = Clock.read(wall: clock == Process::CLOCK_REALTIME) / UNITS.fetch(unit)
        unit.start_with?("float") ? count : count.to_i
      end
    end

    Kernel.singleton_class.prepend(Sleep)
    Object.prepend(Sleep.dup.tap { _1.send(:private, :sleep) })
    Thread::Mutex.prepend(MutexSleep)
    Time.singleton_class.prepend(Now)
    Process.singleton_class.prepend(Reading)
    Date.singleton_class.prepend(Module.new { def today(*) = Time.now.to_date })
    DateTime.singleton_class.prepend(Module.new { def now(*) = Time.now.to_datetime })
  end
end
