require_relative "../notes"

module Adapter
  def self.client(config) = Notes::Client.new(**config.transform_keys(&:to_sym))

  HANDLERS = { "copy" => ->(client, input) { client.create(title: client.get(input["id"]).title) } }.freeze
end
