# What few uses of Time need: offsets and zone objects, times written as text, and the format of Marshal.

module Perlite::Zones
  MILITARY_HOURS = [*"A".."I", *"K".."M"].zip(1..12).concat([*"N".."Y"].zip(-1.downto(-12))).to_h.freeze
  OFFSET = /\A(?<sign>[-+])(?<hours>\d\d)(?:(?<colon>:?)(?<minutes>[0-5]\d)(?:\k<colon>(?<seconds>[0-5]\d))?)?\z/
  DATE_AND_TIME = /\A(-?\d{4,})-(\d\d)-(\d\d)[ T]+(\d\d):(\d\d):(\d\d)(?:\.(\d+))?\s*(\S+)?\z/
  BASE_YEAR = 1900

  class << self
    # Gives the kind of time, and either its offset or the zone object, which must have the method `conversion`.
    def read(kind, zone, conversion)
      return [:fixed, nil, zone] if zone.respond_to?(conversion)
      name = String.try_convert(zone) or return [:fixed, checked(Time.__exact(zone)), nil]
      return [:utc, 0, nil] if %w[UTC Z -00:00].include?(name)
      offset = offset_in(name) and return [:fixed, checked(offset), nil]
      found = kind.find_timezone(name) if kind.respond_to?(:find_timezone)
      return [:fixed, nil, found] if found
      raise ArgumentError, %("+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset: #{name.b})
    end

    def offset_at(zone, seconds) = checked(clock_in(zone.utc_to_local(Time.at(seconds).utc)) - seconds)
    def offset_of_clock(zone, seconds) = checked(seconds - clock_in(zone.local_to_utc(Time.at(seconds).utc)))
    def reading(time) = Time.at(time.to_i).utc

    def name_of(zone, time)
      return zone.abbr(reading(time)).to_s if zone.respond_to?(:abbr)
      zone.respond_to?(:name) ? zone.name.to_s : ""
    end

    # The arguments of Time.new that a string stands for.
    def parse(text, precision)
      raise ArgumentError, "time string should have ASCII compatible encoding" unless text.encoding.ascii_compatible?
      return [text] if text.match?(/\A-?\d{4,}\z/)
      raise ArgumentError, "no time information" if text.match?(/\A-?\d{4,}(?:-\d\d){1,2}\z/)
      *parts, second, decimals, zone = text.match(DATE_AND_TIME)&.captures || raise(ArgumentError, "can't parse: #{text.inspect}")
      decimals = decimals[0, precision] if decimals && precision && (precision = Perlite.integer(precision)) >= 0
      [*parts, "#{second}.#{decimals}0".to_r, zone]
    end

    # Two words hold the fields in UTC. The rest goes in variables of the string, which have no `@`.
    def dump(time)
      utc = time.getutc
      year = (utc.year - BASE_YEAR).clamp(0, 0xffff)
      excess = (utc.year - BASE_YEAR - year).abs
      high = 1 << 31 | (time.utc? ? 1 << 30 : 0) | year << 14 | utc.month - 1 << 10 | utc.day << 5 | utc.hour
      bytes = [high, utc.min << 26 | utc.sec << 20 | utc.usec].pack("VV")
      # How far the year is outside its field follows, as a length and bytes.
      bytes << excess.digits(256).size + 5 << excess.digits(256).pack("C*") if excess > 0
      time.instance_variables.each { |name| bytes.instance_variable_set(name, time.instance_variable_get(name)) }
      rest = time.__nanoseconds % 1000
      Perlite.put_variable(bytes, :offset, time.utc_offset) unless time.utc?
      { nano_num: rest.numerator, nano_den: rest.denominator }.each { Perlite.put_variable(bytes, _1, _2) } if rest != 0
      Perlite.put_variable(bytes, :zone, String === time.zone ? time.zone : time.zone&.name)
      bytes
    end

    def load(kind, bytes)
      high, low = bytes.unpack("VV")
      raise TypeError, "marshaled time format differ" unless low
      return kind.at(high, low) if high[31] == 0
      fields = [high[14, 16] + BASE_YEAR, high[10, 4] + 1, high[5, 5], high[0, 5], low[26, 6], low[20, 6], low[0, 20]]
      excess = bytes.bytes.drop(9).reverse.inject(0) { |number, byte| number << 8 | byte }
      fields[0] += fields[0] == BASE_YEAR ? -excess : excess
      offset, zone, numerator, denominator = %i[offset zone nano_num nano_den].map { Perlite.variable_of(bytes, it) }
      time = kind.utc(*fields) + Rational(numerator || 0, (denominator || 1) * 1_000_000_000)
      restore_zone(time, offset, zone) if high[30] == 0
      bytes.instance_variables.each { |name| time.instance_variable_set(name, bytes.instance_variable_get(name)) }
      time
    end

    private

    def restore_zone(time, offset, name)
      found = time.class.find_timezone(name) if name && time.class.respond_to?(:find_timezone)
      time.localtime(found || offset)
      time.instance_variable_set(:@__zone, name) if offset && !found
    end

    def offset_in(name)
      return unless name.ascii_only?
      return MILITARY_HOURS[name] * 3600 if MILITARY_HOURS.key?(name)
      found = OFFSET.match(name) or return
      size = found[:hours].to_i * 3600 + found[:minutes].to_i * 60 + found[:seconds].to_i
      found[:sign] == "-" ? -size : size
    end

    def checked(offset) = offset.abs < 86_400 ? offset : raise(ArgumentError, "utc_offset out of range")

    # A zone object answers with seconds, a time, or anything else that has the fields of one.
    def clock_in(answer)
      return answer.to_i if Integer === answer || !answer.respond_to?(:year)
      return answer.to_i + answer.utc_offset if Time === answer
      Time.utc(answer.year, answer.mon, answer.mday, answer.hour, answer.min, answer.sec).to_i
    end
  end
end
