"""What the demo's speakers say: everyday words, with enough near rhymes that recognition is not trivial."""

_ENGLISH = """
    yes no stop go help water tea coffee juice milk bread soup rice fish cheese apple orange sugar salt dinner
    bed chair table door window light lamp fan phone music radio movie book paper pen key shoe coat hat blanket
    hot cold warm tired happy angry sick pain itch thirsty hungry ready slow fast loud quiet open close up down
    left right back more less again thanks please sorry hello goodbye morning evening today nurse doctor mother
    father sister brother friend boy girl baby dog cat bird garden kitchen bath shower towel brush wash teeth
    hand foot head leg arm zero one three five six seven nine ten red green blue yellow black white bad bat pat
    mat map cap cup cut coin join toy voice house mouse mouth south thin thing sing ring wing ship sheep chip
    cheap jeep seat sheet heat feet fit sit look cook good wood pool pull measure usual vision those other van
"""
_KOREAN = """
    네 아니요 물 밥 국 빵 우유 커피 사과 포도 수박 딸기 김치 고기 생선 소금 설탕 과자 계란 두부
    엄마 아빠 언니 오빠 누나 동생 친구 의사 간호사 선생님 아기 할머니 가족 사람 머리 다리 허리 어깨 손 발
    눈 코 입 귀 목 배 방 문 창문 침대 의자 책상 전화 음악 시계 안경 모자 바지 신발 양말 이불 베개 수건 비누
    거울 가방 우산 연필 종이 그림 학교 병원 시장 공원 교회 은행 약국 화장실 부엌 자동차 기차 버스 비행기
    하나 둘 셋 다섯 여섯 일곱 아홉 열 오늘 내일 어제 아침 점심 저녁 지금 빨리 천천히 위 아래 앞 뒤 왼쪽 오른쪽
    불 풀 뿔 달 탈 딸 살 쌀 말 별 산 강 바다 하늘 구름 바람 나무 꽃 토끼 강아지 고양이 호랑이 코끼리 나비
    추워요 더워요 아파요 좋아요 싫어요 고마워요 미안해요 도와줘요 그만 다시
"""

# By language: eSpeak NG's voice, and the words.
WORDS = {"en": ("en-us", tuple(_ENGLISH.split())), "ko": ("ko", tuple(_KOREAN.split()))}
