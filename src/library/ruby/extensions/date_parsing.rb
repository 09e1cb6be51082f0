# Finding the fields of a date in text, as Date._parse and its relatives do, and the day that such fields name.

require "date"

module Perlite::DateParsing
  MONTHS = Date::ABBR_MONTHNAMES.map { |name| name&.downcase }.freeze
  DAYS = Date::ABBR_DAYNAMES.map(&:downcase).freeze
  ERAS = { "m" => 1867, "t" => 1911, "s" => 1925, "h" => 1988, "r" => 2018 }.freeze

  # Hours east of Greenwich, and the names of the zones there, with `_` for a space.
  ZONES = <<~TABLE.lines.each_with_object({}) do |line, zones|
    -12 aoe idlw y dateline
    -11 nt nut samoa sst x
    -10 ahst ckt hast hst taht w hawaiian
    -9 akst gamt hadt hdt v yst alaskan
    -8.5 mart
    -8 akdt pst u ydt pacific
    -7 mst pdt t mountain us_mountain
    -6 cst east galt mdt s canada_central central central_america mexico
    -5 act cdt cist cot easst ect est pet r eastern sa_pacific us_eastern
    -4 ast bot cidst clt edt fkt gyt q vet atlantic pacific_sa sa_western
    -3.5 newfoundland
    -3 adt art brt clst fkst gft p pmst pyst rott srt uyt warst e._south_america greenland sa_eastern
    -2.5 nst
    -2 at brst fnt o pmdt uyst wgt
    -1.5 ndt
    -1 azot cvt egt n wgst azores cape_verde
    0 azost egst gmt ut utc wet wt z greenwich
    1 a bst cet fwt met mewt mez swt wat west central_europe central_european romance w._central_africa w._europe
    2 b cat cest eet egypt fle fst gtb mest mesz sast wast e._europe jerusalem south_africa
    3 arab bt c eat eest fet idt msk syot trt arabic e._africa russian
    3.5 iran irst
    4 azt d get kuyt msd mut ret samt sct arabian caucasus
    4.5 aft irdt afghanistan
    5 aqtt azst e mawt mvt orat pkt tft tjt tmt uzt yekt ekaterinburg west_asia
    5.5 india ist
    5.75 nepal npt
    6 almt btt f iot kgt omst qyzt vost yekst central_asia n._central_asia sri_lanka
    6.5 cct mmt myanmar
    7 cxt davt g hovt ict krat novst novt omsst wib north_asia se_asia
    8 awst bnt cast china chot h hkt hovst irkt krast myt pht sgt ulat wadt wita malay_peninsula north_asia_east
    8 taipei w._australia
    8.75 acwst
    9 awdt chost i irkst jst korea kst pwt tlt tokyo ulast wit yakt yakutsk
    9.5 acst aus_central cen._australia
    10 aest chst chut ddut gst k pgt vlat yakst yapt aus_eastern e._australia tasmania vladivostok west_pacific
    10.5 acdt lhst
    11 aedt eadt kost l lhdt magt nct nft pont sakt sbt sret vlast vut central_pacific
    12 anast anat fiji fjt gilt idle m magst mht nfdt nrt nzst nzt petst pett tvt wakt wft new_zealand
    12.75 chast
    13 fjst nzdt phot tkt tonga tot
    13.75 chadt
    14 lint tost
  TABLE
    hours, *names = line.split
    names.each { |name| zones[name.tr("_", " ")] = (hours.to_f * 3600).to_i }
  end.freeze

  month = MONTHS.compact.join("|")
  day = DAYS.join("|")
  era = /c(?:e|\.e\.)|b(?:ce|\.c\.e\.)|a(?:d|\.d\.)|b(?:c|\.c\.)/i
  ordinal = /(?:st|nd|rd|th)/i
  meridian = /[ap](?:m\b|\.m\.)/i
  zone = /(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)? | (?-i:[[:alpha:].\s]+)(?:standard|daylight)\stime\b | (?-i:[[:alpha:]]+)(?:\sdst)?\b/xi

  TIMESTAMP = /\A(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d):(\d\d)(?:\.(\d+))?(?: ?(Z|UTC|[-+]\d\d:?\d\d))?)?\z/
  NOISE = %r{[^-+',./:@[:alnum:]\[\]]+}
  WEEKDAY = %r{\b(#{day})[^-/\d\s]*}i
  CLOCK = /
    (?<!\d)(?<hour>\d+)
    (?: \s*:\s*(?<min>\d+) (?: \s*:\s*(?<sec>\d+) (?:[,.](?<fraction>\d*))? (?:\s*s\b)? )?
      | \s*h (?: \s*(?<min>\d+)m (?: \s*(?<sec>\d+)s )? )? \b
      | (?=\s*#{meridian}) )
    (?: \s*(?<meridian>#{meridian}) )? (?: \s*(?<zone>#{zone}) )?
  /xi
  DAY_FIRST = /('?(?<!\d)\d+)[^-\d\s]*\s*(#{month})[^-\d\s']*(?:\s*(#{era})?\s*('?-?\d+(?:#{ordinal}\b)?))?/i
  MONTH_FIRST = /\b(#{month})[^-\d\s']*\s*('?\d+)[^-\d\s']*(?:\s*,?\s*(#{era})?\s*('?-?\d+))?/i
  DASHED = /('?[-+]?(?<!\d)\d+)-(\d+)-('?-?\d+)/
  JAPANESE = /\b([mtshr])(\d+)\.(\d+)\.(\d+)/i
  DASHED_NAME = /('?-?(?<!\d)\d+)-(#{month})[^-.]*-('?-?\d+)/i
  NAME_DASHED = /\b(#{month})[^-.]*-('?-?\d+)(?:-('?-?\d+))?/i
  SLASHED = %r{('?-?(?<!\d)\d+)/\s*('?\d+)(?:\D\s*('?-?\d+))?}
  DOTTED = /('?-?(?<!\d)\d+)\.\s*('?\d+)\.\s*('?-?\d+)/
  MONTH_ALONE = /\b(#{month})\S*/i
  DIGITS = /('?-?)((?<!\d)\d{2,14})(?:\s*t?\s*(\d{2,6})?(?:[,.](\d*))?)?(?:\s*(z\b|[-+]\d{1,4}\b|\[[-+]?\d+[^\]]*\]))?/i

  # Formats whose groups are just the fields named.
  PLAIN_FORMS = [
    [/\b(\d{2}|\d{4})?-?w(\d{2})(?:-?(\d))?\b/i, %i[cwyear cweek cwday]],
    [/-w-(\d)\b/i, %i[cwday]],
    [/--(\d{2})?-(\d{2})\b/, %i[mon mday]],
    [/--(\d{2})(\d{2})?\b/, %i[mon mday]],
    [/(?<![,.])\b(\d{2}|\d{4})-(\d{3})\b/, %i[year yday]],
    [/\B-(\d{3})\b/, %i[yday]],
    [/'(\d+)\b/, %i[year]]
  ].freeze

  # What a run of digits holds, by its length.
  RUNS = {
    2 => { mday: 2 }, 3 => { yday: 3 }, 4 => { mon: 2, mday: 2 }, 5 => { year: 2, yday: 3 }, 6 => { year: 2, mon: 2, mday: 2 },
    7 => { year: 4, yday: 3 }, 8 => { year: 4, mon: 2, mday: 2 }, 10 => { year: 2, mon: 2, mday: 2, hour: 2, min: 2 },
    12 => { year: 4, mon: 2, mday: 2, hour: 2, min: 2 }, 14 => { year: 4, mon: 2, mday: 2, hour: 2, min: 2, sec: 2 }
  }.freeze

  iso_clock = /(?<hour>\d\d):(?<min>\d\d)(?::(?<sec>\d\d)(?:[,.](?<sec_fraction>\d+))?)?/
  basic_clock = /(?<hour>\d\d)(?<min>\d\d)(?:(?<sec>\d\d)(?:[,.](?<sec_fraction>\d+))?)?/
  full_clock = /(?<hour>\d\d):(?<min>\d\d):(?<sec>\d\d)(?:\.(?<sec_fraction>\d+))?/
  iso_zone = /(?<zone>z|[-+]\d+(?::?\d\d)?)/i
  xml_zone = /(?<zone>z|[-+]\d\d:\d\d)/i

  # The standard formats, whose groups are named for their fields.
  STANDARDS = {
    iso8601: [
      /(?: (?:(?<year>[-+]?\d{2,})|-) - (?<mon>\d\d)? (?:-(?<mday>\d\d))? | (?<year>[-+]?\d{2,})?-(?<yday>\d{3})
         | (?<cwyear>\d{4}|\d\d)?-w(?<cweek>\d\d)-(?<cwday>\d) | -w-(?<cwday>\d) ) (?: t #{iso_clock} #{iso_zone}? )?/xi,
      /(?: (?:(?<year>\d{4}|\d\d)|--) (?:(?<mon>\d\d)|-) (?<mday>\d\d) | (?<year>\d{4}|\d\d)?(?<yday>\d{3})
         | (?<cwyear>\d{4}|\d\d)?w(?<cweek>\d\d)(?<cwday>\d) | -w(?:(?<cweek>\d\d)|-)(?<cwday>\d) ) (?: t? #{basic_clock} #{iso_zone}? )?/xi,
      /#{iso_clock}#{iso_zone}?/, /#{basic_clock}#{iso_zone}?/
    ],
    rfc3339: [/(?<year>-?\d{4})-(?<mon>\d\d)-(?<mday>\d\d)(?:t|\s)#{full_clock}#{xml_zone}/i],
    xmlschema: [
      /(?<year>-?\d{4,})(?:-(?<mon>\d\d)(?:-(?<mday>\d\d))?)?(?:t#{full_clock})?#{xml_zone}?/i, /#{full_clock}#{xml_zone}?/,
      /(?:--(?<mon>\d\d)(?:-(?<mday>\d\d))?|---(?<mday>\d\d))#{xml_zone}?/
    ],
    rfc2822: [
      /(?:(?<wday>#{day})\s*,\s+)? (?<mday>\d\d?) \s+ (?<mon>#{month}) \s+ (?<year>-?\d{2,}) \s+
       (?<hour>\d\d):(?<min>\d\d)(?::(?<sec>\d\d))? \s* (?<zone>[-+]\d{4}|[[:alpha:]]+\b)/xi
    ],
    httpdate: [
      /(?<wday>#{day})\s*,\s+(?<mday>\d\d)\s+(?<mon>#{month})\s+(?<year>-?\d{4})\s+#{full_clock}\s+(?<zone>gmt)/i,
      /(?<wday>#{Date::DAYNAMES.join("|")})\s*,\s+(?<mday>\d\d)\s*-\s*(?<mon>#{month})\s*-\s*(?<year>\d\d)\s+#{full_clock}\s+(?<zone>gmt)/i,
      /(?<wday>#{day})\s+(?<mon>#{month})\s+(?<mday>\d\d?)\s+#{full_clock}\s+(?<year>\d{4})/i
    ],
    jisx0301: [/(?<era>[mtshr])?(?<count>\d\d)\.(?<mon>\d\d)\.(?<mday>\d\d)(?:t(?:#{iso_clock}#{iso_zone}?)?)?/i]
  }.freeze

  # The sets of fields that can name a day, in the order in which they are preferred. Each goes from large to small.
  SCHEMES = {
    clock: [], ordinal: %i[year yday], civil: %i[year mon mday], commercial: %i[cwyear cweek cwday], weekday: %i[wday],
    sundays: %i[year wnum0 wday], mondays: %i[year wnum1 wday], week_and_weekday: %i[cwyear cweek wday],
    sundays_and_day: %i[year wnum0 cwday], mondays_and_day: %i[year wnum1 cwday]
  }.freeze

  # One search of some text, from which each part that is understood is removed.
  class Search
    def initialize(text)
      @text = text.gsub(NOISE, " ")
      @fields = {}
    end

    def run(completes)
      if @text.match?(/[a-z]/i)
        take(WEEKDAY) { |found| @fields[:wday] = DAYS.index(found[1].downcase) }
        take(CLOCK) { |found| read_clock(found) }
        read_worded_date || read_punctuated_date || read_partial_date
        @is_before_christ = true if take(/\b(?:bce?\b|b\.c\.(?:e\.)?)/i) { true }
      else
        take(CLOCK) { |found| read_clock(found) } if @text.include?(":")
        read_punctuated_date || read_partial_date
      end
      read_lone_number
      finish(completes)
    end

    private

    def take(pattern)
      found = pattern.match(@text) or return
      @text = "#{found.pre_match} #{found.post_match}"
      yield found
      true
    end

    def month(name) = MONTHS.index(name.downcase).to_s
    def fraction(digits) = Rational(digits.to_i, 10**digits.size)

    def read_clock(found)
      hour, meridian = found[:hour].to_i, found[:meridian]
      @fields[:hour] = meridian ? hour % 12 + (meridian.start_with?("p", "P") ? 12 : 0) : hour
      @fields[:min] = found[:min].to_i if found[:min]
      @fields[:sec] = found[:sec].to_i if found[:sec]
      @fields[:sec_fraction] = fraction(found[:fraction]) if found[:fraction]&.match?(/\d/)
      @fields[:zone] = found[:zone] if found[:zone]
    end

    def read_worded_date
      take(DAY_FIRST) { |found| read_date(found[4], month(found[2]), found[1], found[3]) } ||
        take(MONTH_FIRST) { |found| read_date(found[4], month(found[1]), found[2], found[3]) }
    end

    def read_punctuated_date
      take(DASHED) { |found| read_date(found[1], found[2], found[3]) } ||
        take(JAPANESE) { |found| @fields.update(year: ERAS[found[1].downcase] + found[2].to_i, mon: found[3].to_i, mday: found[4].to_i) } ||
        take(DASHED_NAME) { |found| read_date(found[3], month(found[2]), found[1]) } ||
        take(NAME_DASHED) { |found| read_date(found[3], month(found[1]), found[2]) } ||
        take(SLASHED) { |found| read_date(*found.captures) } ||
        take(DOTTED) { |found| read_date(*found.captures) }
    end

    def read_partial_date
      PLAIN_FORMS.any? do |pattern, names|
        take(pattern) { |found| names.zip(found.captures) { |name, digits| @fields[name] = digits.to_i if digits } }
      end ||
        take(MONTH_ALONE) { |found| @fields[:mon] = month(found[1]).to_i } ||
        take(/(?<!\d)(\d+)(?:st|nd|rd|th)\b/i) { |found| @fields[:mday] = found[1].to_i } ||
        take(DIGITS) { |found| read_digits(*found.captures) }
    end

    # Three digits or an apostrophe mark the year, wherever it stands.
    def read_date(year, month, day, era = nil)
      year, month, day = nil, year, month if year && month && !day
      year, day = day, nil if year.nil? && is_year?(day)
      year, day = day, year[/\d+/] if year&.match?(/\d\D/)
      year, month, day = month, day, year if is_year?(month)
      year, day = day, year if is_year?(day)
      @is_whole_year = true if year && (is_year?(year) || year.match?(/[-+]/))
      @is_before_christ = true if era&.start_with?("b", "B")
      @fields[:year] = year.delete("'").to_i if year
      @fields[:mon] = month[/\d+/].to_i if month
      @fields[:mday] = day[/\d+/].to_i if day
    end

    def is_year?(digits) = digits&.match?(/\A'|\d{3}/)

    def read_digits(prefix, digits, clock, decimals, zone)
      if decimals && !clock
        read_from_right(digits, %i[sec min hour mday mon], prefix)
      else
        read_from_left(digits, prefix == "'" && digits.size == 4 ? { year: 2, mon: 2 } : RUNS[digits.size] || {}, prefix)
        decimals ? read_from_right(clock, %i[sec min hour], "") : read_from_left(clock, { hour: 2, min: 2, sec: 2 }, "") if clock&.size&.even?
      end
      @fields[:sec_fraction] = fraction(decimals) if decimals&.match?(/\d/)
      read_bracketed_zone(zone) if zone
    end

    def read_from_left(digits, widths, prefix)
      rest = digits.dup
      widths.each { |name, width| @fields[name] = rest.slice!(0, width).to_i unless rest.empty? }
      return unless widths[:year]
      @fields[:year] *= -1 if prefix.include?("-")
      @is_whole_year = true if widths[:year] == 4
    end

    def read_from_right(digits, names, prefix)
      rest = digits.dup
      names.each { |name| @fields[name] = rest.slice!([rest.size - 2, 0].max..).to_i unless rest.empty? }
      read_from_left(rest, { year: rest.size }, prefix) unless rest.empty?
    end

    def read_bracketed_zone(zone)
      return @fields[:zone] = zone unless zone.start_with?("[")
      offset, name = zone[1..-2].split(":", 2)
      @fields.update(zone: name || offset, offset: Perlite::DateParsing.offset_of(offset.sub(/\A(?=\d)/, "+")))
    end

    # A number that is left over is the day, if there is a time, or else the hour.
    def read_lone_number
      number = @text[/\A\s*(\d\d?)\s*\z/, 1]&.to_i or return
      @fields[:mday] = number if @fields[:hour] && !@fields[:mday] && number.between?(1, 31)
      @fields[:hour] = number if @fields[:mday] && !@fields[:hour] && number <= 24
    end

    def finish(completes)
      %i[cwyear year].each do |name|
        year = @fields[name] or next
        if @is_before_christ
          @fields[name] = 1 - year
        elsif completes && !@is_whole_year && year.between?(0, 99)
          @fields[name] = year + (year >= 69 ? 1900 : 2000)
        end
      end
      @fields[:offset] ||= Perlite::DateParsing.offset_of(@fields[:zone]) if @fields[:zone]
      @fields
    end
  end

  class << self
    def parse(text, completes) = timestamp(text) || Search.new(text).run(completes)

    # What a search would find in the commonest form of date, with one match.
    def timestamp(text)
      year, month, day, hour, minute, second, fraction, zone = TIMESTAMP.match(text)&.captures
      return unless year
      return { year: year.to_i, mon: month.to_i, mday: day.to_i } unless hour
      fields = { hour: hour.to_i, min: minute.to_i, sec: second.to_i }
      fields[:sec_fraction] = Rational(fraction.to_i, 10**fraction.size) if fraction
      fields[:zone] = zone if zone
      fields[:year], fields[:mon], fields[:mday] = year.to_i, month.to_i, day.to_i
      fields[:offset] = offset_of(zone) if zone
      fields
    end

    %i[iso8601 rfc3339 xmlschema httpdate].each { |format| define_method(format) { |text| standard(format, text, 69) } }
    def rfc2822(text) = standard(:rfc2822, text, 50)

    def jisx0301(text)
      fields = standard(:jisx0301, text, 69)
      return iso8601(text) if fields.empty?
      { year: ERAS[fields.delete(:era) || "h"] + fields.delete(:count), **fields }
    end

    # The seconds east of Greenwich that the name of a zone stands for.
    def offset_of(zone)
      if zone.match?(/\A[-+][01]\d:?[0-5]\d\z/)
        return (zone[1, 2].to_i * 3600 + zone[-2, 2].to_i * 60) * (zone.start_with?("-") ? -1 : 1)
      end
      name = zone.downcase.split.join(" ")
      summer = name.sub!(/ (?:daylight time|dst)\z/, "") ? 3600 : 0
      known = ZONES[name.delete_suffix(" standard time")] and return known + summer
      sign, rest = name.match(/\A(?:gmt|utc?)?([-+])(\d.*)/)&.captures
      size = size_of_offset(rest) if rest
      size && sign == "-" ? -size : size
    end

    # The Julian day that some fields name. Those that are larger than any given are today's, and smaller ones are first.
    def day_in(fields, start, has_clock)
      spread_seconds(fields) if fields[:seconds]
      return fields[:jd] if fields[:jd]
      scheme, names = SCHEMES.max_by { |_, candidates| candidates.count { |name| fields[name] } }
      return (Date.today.jd if has_clock && fields.values_at(:hour, :min, :sec).any?) if names.empty?
      return Date.today.then { |today| today.jd - today.wday + fields[:wday] } if scheme == :weekday
      day_by(scheme, names, completed(fields, names), start)
    end

    private

    def standard(format, text, pivot)
      stripped = text.strip
      found = STANDARDS[format].lazy.filter_map { |pattern| whole(pattern).match(stripped) }.first or return {}
      fields = found.named_captures.compact.to_h { |name, value| [name.to_sym, field(name, value, pivot)] }
      return {} if format == :iso8601 && fields[:year] && !fields[:mon] && !fields[:yday]
      fields[:offset] = offset_of(fields[:zone]) if fields[:zone]
      fields
    end

    def whole(pattern) = (@whole ||= {})[pattern] ||= /\A#{pattern}\z/

    def field(name, text, pivot)
      case name
      when "zone" then text
      when "era" then text.downcase
      when "wday" then DAYS.index(text[0, 3].downcase)
      when "mon" then MONTHS.index(text.downcase) || text.to_i
      when "sec_fraction" then Rational(text.to_i, 10**text.size)
      when "year", "cwyear" then text.size < 4 ? text.to_i + (text.to_i >= pivot ? 1900 : 2000) : text.to_i
      else text.to_i
      end
    end

    def size_of_offset(text)
      if text.match?(/\A\d+[,.]\d/)
        seconds = text.tr(",", ".").to_r * 3600
        return (seconds.denominator == 1 ? seconds.to_i : seconds if seconds < 86_400)
      end
      parts = text.include?(":") ? text.split(":") : text[/\d+/].then { it.size.odd? ? "0#{it}" : it }.scan(/../)
      hours, minutes, seconds = parts.values_at(0..2).map(&:to_i)
      hours * 3600 + minutes * 60 + seconds if hours < 24 && minutes < 60 && seconds < 60
    end

    def spread_seconds(fields)
      days, rest = (fields.delete(:seconds) + (fields[:offset] || 0)).divmod(86_400)
      fields.update(jd: 2_440_588 + days, hour: rest.div(3600), min: rest.div(60) % 60, sec: rest.floor % 60, sec_fraction: rest % 1)
    end

    def completed(fields, names)
      larger = names.take_while { |name| !fields[name] }
      today = Date.today unless larger.empty?
      names.map do |name|
        next fields[name] || (name.start_with?("w") && (name != :wday || names[1] != :wnum1) ? 0 : 1) unless larger.include?(name)
        name.start_with?("wnum") ? today.strftime(name == :wnum0 ? "%U" : "%W").to_i : today.__send__(name)
      end
    end

    def day_by(scheme, names, (year, *rest), start)
      case scheme
      when :ordinal then Date.__ordinal(year, *rest, start)
      when :civil then Date.__civil(year, *rest, start)
      when :commercial, :week_and_weekday then Date.__commercial(year, rest[0], rest[1].nonzero? || 7, start)
      else day_in_week(year, *rest, names[1] == :wnum1 ? 1 : 0, start)
      end
    end

    # Week 1 starts on the year's first Sunday or Monday, which `first_weekday` says.
    def day_in_week(year, week, weekday, first_weekday, start)
      new_year = Date.ordinal(year, 1, start)
      found = new_year + (first_weekday - new_year.wday) % 7 + (week - 1) * 7 + (weekday - first_weekday) % 7
      found.jd if found.year == year
    end
  end
end
