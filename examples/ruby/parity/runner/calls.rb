module Runner
  # Builds the client and makes a case's calls, as a user's program would.
  class Calls
    def initialize(message)
      @message = message
      @outcomes = []
      @given = []
      @kept = {}
      @called = []
    end

    def observe
      seen = { outcomes: @outcomes }
      begin
        make_all
      rescue Problem => problem
        seen[:problem] = problem.report
      end
      seen[:surface] = surface if @message["surface"]
      seen.merge(changed: @given.any? { |used, written| !Values.same?(used, Values.decode(written)) })
    end

    private

    def make_all
      return unless attempt({}) { @client = Adapter.client(Values.decode(@message["config"])) }

      @message["calls"].each_with_index do |call, index|
        if call["wait_ms"] then Clock.sleep(call["wait_ms"])
        elsif call["as"] then attempt({}) { @kept[call["as"]] = traced { make(call, index) } } or break
        else report(call, index)
        end
      end
    end

    def report(call, index)
      outcome = {}
      @outcomes << outcome if attempt(outcome) { read(traced { make(call, index) }, call["drain"], outcome) }
    end

    # False if the block raised, and then the outcome has been reported with its error.
    def attempt(outcome)
      yield
      true
    rescue StandardError, ScriptError, SystemStackError => error
      @outcomes << outcome.merge(error: Errors.describe(error, @client))
      false
    end

    def make(call, index)
      return follow(call, index) unless call["handler"]

      Adapter::HANDLERS.fetch(call["handler"]).call(@client, given(call["input"]), *given(call["args"]))
    end

    # Ruby has no attributes, so a name with no "call" after it is a call with no arguments.
    def follow(call, index)
      holders = []
      value = call["on"] ? @kept.fetch(call["on"]) : @client
      call["steps"].slice_when { |step, after| !(step.key?("get") && after.key?("call")) }.each do |step, after|
        next value = value[Values.decode(step["index"])] if step.key?("index")

        name = step.key?("get") ? find(holders << value, step["get"], index) : "call"
        value = invoke(value, name, (after || step).fetch("call", {}))
      end
      value
    end

    def find(holders, names, index)
      found = names.find { holders.last.respond_to?(_1) && !inherited?(holders.last, _1) }
      found or raise Problem.new("missing", "it has no such method", call: index, members: holders.map { methods_of(_1) })
    end

    def inherited?(object, name) = Object.ancestors.include?(object.method(name).owner)

    def methods_of(object) = object.public_methods.map(&:to_s).reject { _1.start_with?("_") || inherited?(object, _1) }

    def invoke(holder, name, arguments)
      keywords = given(arguments.fetch("keywords", {})).transform_keys(&:to_sym)
      holder.public_send(name, *given(arguments.fetch("args", [])), **keywords)
    end

    def given(written) = Values.decode(written).tap { @given << [_1, written] }

    def read(value, drain, outcome)
      dump = Dump.new(@client)
      if drain
        method = %i[auto_paging_each each].find { value.respond_to?(_1) }
        raise Problem.new("missing", %("drain" needs something to iterate, not a #{value.class})) if !method || value.is_a?(Hash)

        dump.collect(value, outcome[:result] = [], method)
      elsif value.is_a?(Enumerator)
        outcome[:result] = { "$instance" => { class: "Enumerator", items: items = [], stream: true } }
        dump.collect(value, items)
      else
        outcome[:result] = readable { dump.of(value) }
      end
    end

    # What goes wrong here is not the call's own error, so it must not satisfy an expected one.
    def readable
      yield
    rescue StandardError => error
      raise Problem.new("limit", "the result cannot be read: #{error.class}: #{error.message}")
    end

    def traced(&)
      return yield unless @message["surface"]

      TracePoint.new(:call) { @called << _1.callee_id.to_s if @client.equal?(_1.self) }.enable(&)
    end

    def surface
      methods = @client ? methods_of(@client) : []
      { client: @client&.class&.name, methods:, calls: (@called & methods).map { { path: _1 } } }.compact
    end
  end
end
