# Time's methods for reading and writing the usual formats.

require "date"

class Time
  class << self
    def parse(text, now = self.now)
      fields = Date._parse(text, !block_given?)
      fields[:year] = yield fields[:year] if block_given? && fields[:year]
      __from_fields(fields, text, now)
    end

    def strptime(text, template, now = self.now)
      fields = Date._strptime(text, template)
      raise ArgumentError, "invalid date or strptime format - '#{text}' '#{template}'" if !fields || fields[:leftover]
      return __in_zone(at(fields[:seconds] + (fields[:sec_fraction] || 0)), fields) if fields[:seconds]
      fields[:year] = yield fields[:year] if block_given? && fields[:year]
      if fields.values_at(:cwyear, :wnum0, :wnum1).any?
        fields.update(Date.strptime(text, template).then { |date| { year: date.year, mon: date.mon, mday: date.mday } })
      end
      __from_fields(fields, text, now)
    end

    def xmlschema(text)
      fields = Date._xmlschema(text)
      raise ArgumentError, "invalid xmlschema format: #{text.inspect}" unless fields[:year] && fields[:hour]
      __from_fields(fields, text, nil)
    end
    alias iso8601 xmlschema

    def rfc2822(text)
      fields = Date._rfc2822(text)
      raise ArgumentError, "not RFC 2822 compliant date: #{text.inspect}" if fields.empty?
      __from_fields(fields, text, nil)
    end
    alias rfc822 rfc2822

    def httpdate(text)
      fields = Date._httpdate(text)
      raise ArgumentError, "not RFC 2616 compliant date: #{text.inspect}" if fields.empty?
      __from_fields(fields.merge(zone: "UTC", offset: 0), text, nil)
    end

    def zone_offset(zone, year = now.year)
      seasons = [local(year, 1, 1), local(year, 7, 1)]
      known = Perlite::DateParsing.offset_of(zone) if zone.match?(/\A(?:[-+]\d.*|[ECMP][SD]T|UTC?|GMT|[A-IK-Z])\z/i)
      known || seasons.find { |time| time.zone.casecmp?(zone) }&.utc_offset
    end

    private

    # The fields that are larger than any given are those of `now`.
    def __from_fields(fields, text, now)
      parts = fields.values_at(:year, :mon, :mday, :hour, :min, :sec)
      raise ArgumentError, "no time information in #{text.inspect}" if parts.none? && !fields[:yday] && !fields[:sec_fraction]
      offset = fields[:zone] && zone_offset(fields[:zone], parts[0] || now.year)
      now = offset ? now&.getlocal(offset) : now&.getlocal
      parts[1, 2] = Date.ordinal(parts[0] || now.year, fields[:yday]).then { [it.mon, it.mday] } if fields[:yday] && !parts[1]
      missing = parts.take_while(&:nil?).size
      parts[0, missing] = now.to_a.first(6).reverse.first(missing) if missing > 0
      parts[5] = (parts[5] || 0) + (fields[:sec_fraction] || 0)
      offset ? __in_zone(utc(*parts) - offset, fields.merge(offset:)) : local(*parts)
    end

    # A time is local if that has the offset which the text gave.
    def __in_zone(time, fields)
      return time.utc if fields[:zone]&.match?(/\A(?:UTC?|Z|-00(?::?00)?)\z/i)
      time.localtime
      fields[:offset].nil? || time.utc_offset == fields[:offset] ? time : time.localtime(fields[:offset])
    end
  end

  def rfc2822 = strftime("%a, %d %b %Y %T #{utc? ? "-0000" : "%z"}")
  alias rfc822 rfc2822
  def httpdate = getutc.strftime("%a, %d %b %Y %T GMT")
end
