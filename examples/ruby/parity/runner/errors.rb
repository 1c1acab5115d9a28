require "rbconfig"

module Runner
  # Describes an error, and who raised it.
  module Errors
    BREAKDOWNS = [NameError, TypeError, ArgumentError, IndexError, ZeroDivisionError, FrozenError, RangeError,
                  NoMatchingPatternError, SystemStackError].freeze
    STANDARD = RbConfig::CONFIG.values_at("rubylibdir", "rubyarchdir").freeze

    # An error whose backtrace starts here was raised by some code, and not by the interpreter.
    module OnPurpose
      private

      def raise(...) = super
      def fail(...) = super
    end
    Object.prepend(OnPurpose)

    class << self
      def describe(error, client)
        classes = error.class.ancestors.grep(Class).take_while { _1 != Object }.select(&:name)
        sdk = client.nil? ? :project : package(file_of(client.is_a?(Module) ? client : client.class))
        own = classes.take_while { [sdk, :project].include?(package(file_of(_1))) }.size
        place = frames(error).first
        { types: classes.map { _1.name.split("::").last }, own:, origin: own.positive? ? "sdk" : origin(error, sdk),
          message: error.message.dup.force_encoding("UTF-8").scrub,
          fields: Dump.new(client, iterate: false).attributes(error), where: place && "#{place.path}:#{place.lineno}" }.compact
      end

      def standard?(type) = type.name && package(file_of(type)) == :standard

      private

      def origin(error, sdk)
        first, second = error.backtrace_locations
        return [sdk, :project].include?(package(frames(error).first&.path)) ? "sdk" : "library" if first&.path == __FILE__
        return "signature" if error.is_a?(ArgumentError) && (ours?(second) || second&.path == ADAPTER)

        BREAKDOWNS.any? { error.is_a?(_1) } ? "language" : "library"
      end

      def ours?(frame) = frame&.path&.start_with?(__dir__)
      def frames(error) = error.backtrace_locations.to_a.reject { ours?(_1) }
      def file_of(type) = type.name && Object.const_source_location(type.name)&.first

      # A gem's folder, :standard for Ruby itself, or else :project.
      def package(path)
        return :standard unless path && File.absolute_path?(path) && !path.start_with?(*STANDARD)

        path[%r{.*/gems/[^/]+/}] || :project
      end
    end
  end
end
