# The conformance SDK and its adapter. Each other folder has its twin.
%w[json net/http securerandom time].each { |name| require name }

module Conformance
  REGION_AT_LOAD = ENV.fetch("REGION", nil)

  class ApiError < StandardError
    attr_reader :status, :code

    def initialize(status, code)
      super("the API said #{status}")
      @status, @code = status, code.dup.force_encoding("UTF-8")
    end
  end

  class NotFoundError < ApiError; end

  class Note
    attr_reader :client, :id, :title

    def initialize(client, data)
      @client, @id, @title = client, data["id"], data["title"]
    end
  end

  class Page
    attr_reader :data, :after

    def initialize(client, after = nil)
      @client = client
      @data, @after = JSON.parse(client._send("GET", after ? "/notes?after=#{after}" : "/notes")).values_at("data", "after")
    end

    def each(&block)
      data.each(&block)
      Page.new(@client, after).each(&block) if after
    end
  end

  class Notes
    def initialize(client) = @client = client
    def get(id) = Note.new(@client, JSON.parse(@client._send("GET", "/notes/#{id}")))
    def create(title:) = Note.new(@client, JSON.parse(@client._send("POST", "/notes", { title: })))
    def list = Page.new(@client)
  end

  class Client
    def initialize(config)
      raise ArgumentError, "no key" if config["refuse"]

      @config = config
    end

    def _request(method, path, body = nil)
      uri, proxy = URI(@config["base_url"] + path), @config["proxy"] && URI(@config["proxy"])
      options = { use_ssl: uri.scheme == "https", read_timeout: @config["timeout"], max_retries: 0 }
      options[:verify_mode] = OpenSSL::SSL::VERIFY_NONE if @config["verify"] == false
      Net::HTTP.start(uri.host, uri.port, proxy&.host || :ENV, proxy&.port, options) do |http|
        http.send_request(method, uri.request_uri, body&.to_json, body && { "content-type" => "application/json" })
      end
    end

    def _send(...)
      response = _request(...)
      status = response.code.to_i
      raise (status == 404 ? NotFoundError : ApiError).new(status, response.body) if status >= 400

      response.body.force_encoding("UTF-8")
    end

    def _secret = 1
    def notes = Notes.new(self)
    def ping = _send("GET", "/ping")
    def echo(value) = value
    def listUrls = ["a"]
    def read_natives(content, moment, large, file) = [content.bytes, moment.to_i, (large + 1).to_s, file.read]
    def make_natives = ["\xff\0".b, Time.at(86_400), 2**64, Float::INFINITY]

    def events
      Enumerator.new do |events|
        _send("GET", "/events").each_line do |line|
          event = JSON.parse(line)
          raise ApiError.new(500, event["error"]) if event["error"]

          events << event
        end
      end
    end

    def reject = raise(ArgumentError, "not this")
    def break_down = notes.no_such_thing

    def clock
      wall, steady = Time.now, Process.clock_gettime(Process::CLOCK_MONOTONIC)
      sleep 1.5
      [wall.to_r, Time.now - wall, Process.clock_gettime(Process::CLOCK_MONOTONIC) - steady].map { (_1 * 1000).round }
    end

    def local_time(seconds = nil) = (seconds ? Time.at(seconds) : Time.now).strftime("%Y-%m-%d %H:%M")
    def roll = rand(1_000_000)
    def new_id = SecureRandom.uuid

    def retry(jitter)
      sleep 0.25
      while (response = _request("GET", "/ping")).code == "429"
        after = response["retry-after"]
        sleep (after.end_with?("GMT") ? Time.httpdate(after) - Time.now : after.to_f) + (jitter.zero? ? 0 : jitter * rand)
      end
      sleep 2
      response.body.force_encoding("UTF-8")
    end

    def region = [REGION_AT_LOAD, ENV.fetch("REGION", nil)]
    def append(items) = items.push(1) && nil
    def ping_later = Thread.new { 50.times { sleep 0.1 } && ping } && nil
    def ping_at_exit = at_exit { ping } && nil
    def ping_for_ever = Thread.new { loop { sleep(1000) && ping } } && nil
  end
end

module Adapter
  def self.client(config) = Conformance::Client.new(config)

  HANDLERS = { "title_of" => ->(client, input, prefix) { prefix + client.notes.get(input["note_id"]).title } }.freeze
end
