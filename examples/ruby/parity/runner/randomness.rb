require "securerandom"

module Runner
  # The numbers that `rand` gives are the harness's choice. Bytes and UUIDs stay random.
  module Randomness
    FORCED_DRAWS = 1000

    class << self
      def start(seed, draw)
        @stream = Random.new(seed)
        @draw = draw
        @draws = 0
        @after_request = false
      end

      def drew? = @draws.positive?

      def note_request = @after_request = true

      # What `rand(limit)` gives.
      def draw(limit)
        case limit
        when nil, 0 then fraction
        when Integer then (fraction.to_r * limit.abs).floor
        when Range then limit.begin + draw_within(limit)
        else fraction * limit
        end
      end

      private

      def draw_within(range)
        width = range.end - range.begin
        width.is_a?(Integer) ? draw(range.size) : fraction * width
      end

      def fraction
        drawn = @stream.bytes(8).unpack1("Q").fdiv(2**64).clamp(0.0, 1.0.prev_float)
        centred, @after_request = @after_request, false
        @draws += 1
        return [0.0, 1.0.prev_float][@draw] if @draw && @draws <= FORCED_DRAWS

        centred ? 0.5 + (drawn * 1e-9) : drawn
      end
    end

    module Draws
      def rand(limit = nil) = Randomness.draw(limit)
      alias random_number rand
    end

    [Random, Random.singleton_class, SecureRandom.singleton_class].each { _1.prepend(Draws) }
    # Kernel's `rand` takes the whole part of a Float.
    kernel = Module.new { def rand(limit = nil) = Randomness.draw(limit.is_a?(Float) ? limit.to_i : limit) }
    Kernel.singleton_class.prepend(kernel)
    Object.prepend(kernel.dup.tap { _1.send(:private, :rand) })
  end
end
