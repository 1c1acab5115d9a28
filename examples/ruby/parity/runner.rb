# A runner for Ruby SDKs: `ruby runner.rb adapter.rb`. See docs/runner-protocol.md.
$stdout.sync = true
%w[channel clock randomness sockets values dump errors run].each { |name| require_relative "runner/#{name}" }

module Runner
  ADAPTER = File.expand_path(ARGV.fetch(0))

  def self.load_adapter
    require ADAPTER
    Adapter::HANDLERS ||= {}
    Channel.say(type: "ready", handlers: Adapter::HANDLERS.keys)
  rescue ScriptError, StandardError => error
    Channel.say(type: "failed", message: error.full_message(highlight: false))
  end

  Channel.say(type: "hello", protocol: 2, token: ENV.fetch("PARITY_TOKEN"), features: ["silence"])
  Run.new("id" => 0, "now_ms" => Integer(ENV.fetch("PARITY_NOW_MS")), "seed" => 0).conduct { load_adapter }
  Channel.each_message do |message|
    next Channel.say(Run.new(message).observe) if message["type"] == "run"

    Run.new("id" => -1, "now_ms" => Clock.wall_ms, "seed" => 0).finish(EXIT_HANDLERS)
    Channel.say(type: "exited")
  end
end
