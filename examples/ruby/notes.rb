# A small client for a made-up notes API. notes.py is its twin.

require "erb"
require "json"
require "net/http"
require "time"

module Notes
  RETRIES = 2
  Note = Struct.new(:id, :title, :created_at)

  class Error < StandardError
    attr_reader :status, :code

    def initialize(status, body)
      super(body["message"])
      @status, @code = status, body["code"]
    end
  end

  class NotFound < Error; end

  class Client
    def initialize(base_url:, api_key:)
      @base_url, @api_key = base_url, api_key
    end

    def create(title:, due: nil)
      note(request("POST", "/notes", JSON.generate({ title: title, due: due&.getutc&.iso8601 }.compact)))
    end

    def get(id) = note(request("GET", path(id)))

    def attach(id, content:) = request("PUT", "#{path(id)}/file", content, "application/octet-stream")

    def export
      Enumerator.new do |notes|
        request("GET", "/export").each_line { |line| notes << note(line) }
      end
    end

    private

    def path(id) = "/notes/#{ERB::Util.url_encode(id)}"

    def note(text)
      data = JSON.parse(text)
      Note.new(data["id"], data["title"], Time.iso8601(data["created_at"]))
    end

    def request(method, path, body = nil, type = "application/json")
      uri = URI(@base_url + path)
      headers = { "authorization" => "Bearer #{@api_key}", "content-type" => body && type }.compact
      (0..RETRIES).each do |attempt|
        response = Net::HTTP.start(uri.hostname, uri.port, use_ssl: uri.scheme == "https", max_retries: 0) do |http|
          http.send_request(method, uri.request_uri, body, headers)
        end
        status = response.code.to_i
        return response.body if status < 300
        raise (status == 404 ? NotFound : Error).new(status, JSON.parse(response.body)) if status < 500 || attempt == RETRIES

        sleep 30 * 2**attempt
      end
    end
  end
end
